//! Away mode: when it is on, and the words by which its answers are known again in a transcript.

use ratchet_events::presence::{Attended, Sign};
use ratchet_events::time::{self, MINUTE, Millis};
use serde::Serialize;

use super::presence::Timeline;

/// The time that the user has to type a last prompt and go.
pub const GRACE: Millis = 5 * MINUTE;

/// The harness tells the agent that the user answered, so each answer starts by saying otherwise.
const AUTOMATIC: &str = "[Automatic answer from Away mode, not from the user]";
const RECOMMENDATION_STANDS: &str = "Your own recommendation stands:";
/// How the agent is asked to state a choice that was left to it.
const CHOSEN: &str = "Chosen:";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AwayMode {
    pub on: bool,
    /// When it was last switched on, unless it was switched off since.
    pub since: Option<String>,
    /// When the user came back, which ended it.
    pub ended_at: Option<String>,
}

/// What Away mode answered.
#[derive(Debug, PartialEq, Eq)]
pub enum Automatic<'a> {
    /// The option that the agent itself recommended.
    Recommended(&'a str),
    LeftToAgent,
}

impl<'a> Automatic<'a> {
    pub fn text(&self) -> String {
        match self {
            Self::Recommended(option) => format!("{AUTOMATIC} {RECOMMENDATION_STANDS} {option}"),
            Self::LeftToAgent => format!(
                "{AUTOMATIC} Decide this yourself, and prefer what is easy to undo. Begin your next message with a line `{CHOSEN} <your choice>`, one for each such question."
            ),
        }
    }

    /// `None` for anyone else's answer.
    pub fn parse(answer: &'a str) -> Option<Self> {
        let rest = answer.strip_prefix(AUTOMATIC)?.trim_start();
        let option = rest.strip_prefix(RECOMMENDATION_STANDS);
        Some(option.map_or(Self::LeftToAgent, |option| Self::Recommended(option.trim())))
    }
}

/// The choices that a reply states, in order.
pub(super) fn choices(reply: &str) -> impl Iterator<Item = &str> {
    let is_markup = |character: char| character.is_whitespace() || "*`-".contains(character);
    let stated = reply.lines().map(move |line| line.trim_matches(is_markup).strip_prefix(CHOSEN));
    stated.flatten().map(|choice| choice.trim_start_matches(['*', ' ']))
}

impl Timeline {
    pub fn away_mode(&self) -> AwayMode {
        let since = self.switched_on(self.now);
        let ended_at = since.and_then(|since| self.back_after(since + GRACE));
        AwayMode {
            on: since.is_some() && ended_at.is_none(),
            since: since.map(time::format),
            ended_at: ended_at.map(time::format),
        }
    }

    pub(super) fn was_away_mode_on(&self, at: Millis) -> bool {
        let back = self.switched_on(at).map(|since| self.back_after(since + GRACE));
        back.is_some_and(|back| back.is_none_or(|back| back > at))
    }

    /// When it was switched on, if that was the last switch by `at`.
    fn switched_on(&self, at: Millis) -> Option<Millis> {
        let is_switch = |sign| matches!(sign, Sign::AwayModeOn | Sign::AwayModeOff);
        match self.signs.iter().rfind(|last| last.at <= at && is_switch(last.sign))? {
            &Attended { at, sign: Sign::AwayModeOn } => Some(at),
            _ => None,
        }
    }

    /// A tab that was left in front goes on beating, so a screen counts only when it comes to the front.
    fn back_after(&self, gone: Millis) -> Option<Millis> {
        let typed = self.typed.iter().filter(|typed| typed.until > gone);
        let looked = self.at_a_screen().filter(|visit| visit.from > gone);
        typed.copied().chain(looked).map(|stretch| stretch.from.max(gone)).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_automatic_answer_is_known_again_and_a_person_s_is_not() {
        for answer in [Automatic::Recommended("No, drop it"), Automatic::LeftToAgent] {
            assert_eq!(Automatic::parse(&answer.text()).as_ref(), Some(&answer));
        }
        assert_eq!(Automatic::parse("No, drop it"), None);
    }

    #[test]
    fn choices_are_read_through_markdown() {
        let reply = "**Chosen:** Redis\n- `Chosen: 30 days`\nI have chosen: well.";
        assert_eq!(choices(reply).collect::<Vec<_>>(), ["Redis", "30 days"]);
    }
}
