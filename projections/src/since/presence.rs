//! When the user was here, and so which absence the report is about.

use ratchet_events::note::Note;
use ratchet_events::presence::{Attended, Sign};
use ratchet_events::time::Millis;
use ratchet_events::{Event, Key, Recorded};
use serde::{Deserialize, Serialize};

use super::pulse::{self, Pulse};
use super::{ABSENCE, dialogs};
use crate::catalog::SessionId;
use crate::query::Context;
use crate::{Feed, Projection, Result, Table, Views};

const SIGNS: Table<Attended, ()> = Table::new("presence/signs");
/// Prompts that a hook told of, ahead of their transcripts.
const TYPED: Table<Millis, ()> = Table::new("presence/typed");
const FIRST_EVENT_AT: Table<(), Millis> = Table::new("presence/first_event_at");

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stretch {
    pub from: Millis,
    pub until: Millis,
}

/// Every sign of the user up to `now`.
#[derive(Debug, Default)]
pub struct Timeline {
    pub now: Millis,
    /// When the store was made. Before that there was no report to read or to leave unread.
    pub kept_since: Millis,
    /// Oldest first.
    pub signs: Vec<Attended>,
    pub typed: Vec<Stretch>,
}

/// The time away that is reported: one absence, or several with no look at the report between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Absence {
    pub left_at: Millis,
    /// `None` while there has been no sign of the user since.
    pub returned_at: Option<Millis>,
}

pub struct Presence;

impl Projection for Presence {
    fn name(&self) -> &'static str {
        "presence"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        if let (None, Some(first)) = (views.get(&FIRST_EVENT_AT, &())?, events.first()) {
            views.put(&FIRST_EVENT_AT, &(), &first.at)?;
        }
        events.iter().try_for_each(|recorded| match &recorded.event {
            Event::Attended(attended) => views.put(&SIGNS, attended, &()),
            Event::Noted(noted) => noted.notes.iter().try_for_each(|note| follow(note, views)),
            _ => Ok(()),
        })
    }
}

fn follow(note: &Note, views: &Views) -> Result<()> {
    match note {
        Note::Typed { at } => views.put(&TYPED, at, &()),
        Note::Asked { harness, session, at, dialog } => {
            dialogs::record(views, SessionId::key_of(harness, session), *at, dialog)
        }
        _ => Ok(()),
    }
}

impl Stretch {
    pub fn instant(at: Millis) -> Self {
        Self { from: at, until: at }
    }
}

/// In order, with those that are less than `gap` apart made one.
pub(super) fn joined(stretches: impl IntoIterator<Item = Stretch>, gap: Millis) -> Vec<Stretch> {
    let mut stretches: Vec<_> = stretches.into_iter().collect();
    stretches.sort_unstable();
    stretches.dedup_by(|later, earlier| {
        let is_near = later.from - earlier.until < gap;
        if is_near {
            earlier.until = earlier.until.max(later.until);
        }
        is_near
    });
    stretches
}

impl Timeline {
    pub fn load(context: &Context) -> Result<Self> {
        Self::with(&pulse::by_session(context.views)?, context)
    }

    /// With the prompts of these sessions only.
    pub fn with(pulses: &[(Key, Pulse)], context: &Context) -> Result<Self> {
        let now = context.calendar.now;
        let visit = context.observer.and_then(|observer| observer.visit());
        let visit = visit.map(|Stretch { from, until }| (from, Sign::Visited { until }));
        let logged = context.views.all(&SIGNS)?.into_iter().map(|(attended, ())| attended);
        let mut signs: Vec<_> = (logged.chain(visit.map(|(at, sign)| Attended { at, sign })))
            .filter(|attended| attended.at <= now)
            .collect();
        signs.sort_unstable();
        let noted = context.views.all(&TYPED)?.into_iter().map(|(at, ())| Stretch::instant(at));
        let typed = pulses.iter().flat_map(|(_, pulse)| &pulse.typed).copied().chain(noted);
        Ok(Self {
            now,
            kept_since: context.views.get(&FIRST_EVENT_AT, &())?.unwrap_or(now),
            signs,
            typed: typed.filter(|typed| typed.from <= now).collect(),
        })
    }

    /// `None` until the user has been seen to be away.
    pub fn absence(&self) -> Option<Absence> {
        let here = joined(self.at_a_screen().chain(self.typed.iter().copied()), ABSENCE);
        let reads: Vec<_> = self.times_of(&[Sign::DismissedBanner, Sign::OpenedPage]).collect();
        let mut absence: Option<Absence> = None;
        for (index, stay) in here.iter().enumerate() {
            let returned_at = here.get(index + 1).map(|next| next.from);
            if returned_at.is_none() && self.now - stay.until < ABSENCE {
                break;
            }
            let next_read = reads.get(reads.partition_point(|&at| at < stay.from));
            let is_read = next_read.is_some_and(|&at| at <= stay.until);
            let unread = absence.filter(|_| !is_read && stay.until >= self.kept_since);
            let left_at = unread.map_or(stay.until, |unread| unread.left_at);
            absence = Some(Absence { left_at, returned_at });
        }
        absence
    }

    /// Whether the user has done one of these since they last came back.
    pub fn since_return(&self, signs: &[Sign]) -> bool {
        let returned_at = self.absence().map_or(Some(Millis::MIN), |absence| absence.returned_at);
        returned_at.is_some_and(|returned_at| self.times_of(signs).any(|at| at >= returned_at))
    }

    /// Leaving the page shows nothing: a browser may close a tab by itself.
    pub(super) fn at_a_screen(&self) -> impl Iterator<Item = Stretch> {
        self.signs.iter().filter_map(|&Attended { at, sign }| match sign {
            Sign::Visited { until } => Some(Stretch { from: at, until }),
            Sign::DismissedBanner | Sign::OpenedPage => Some(Stretch::instant(at)),
            Sign::LeftPage | Sign::AwayModeOn | Sign::AwayModeOff => None,
        })
    }

    fn times_of(&self, signs: &[Sign]) -> impl Iterator<Item = Millis> {
        let wanted = self.signs.iter().filter(|attended| signs.contains(&attended.sign));
        wanted.map(|attended| attended.at)
    }
}

#[cfg(test)]
mod tests {
    use ratchet_events::time::{HOUR, MINUTE};

    use super::*;

    fn timeline(now: Millis, typed: &[Millis], signs: &[(Millis, Sign)]) -> Timeline {
        Timeline {
            now,
            kept_since: 0,
            signs: signs.iter().map(|&(at, sign)| Attended { at, sign }).collect(),
            typed: typed.iter().copied().map(Stretch::instant).collect(),
        }
    }

    #[test]
    fn an_absence_is_sixty_minutes_or_more() {
        assert_eq!(timeline(60 * MINUTE - 1, &[0], &[]).absence(), None);
        let ongoing = Absence { left_at: 0, returned_at: None };
        assert_eq!(timeline(60 * MINUTE, &[0], &[]).absence(), Some(ongoing));
        let glance = (50 * MINUTE, Sign::Visited { until: 55 * MINUTE });
        assert_eq!(timeline(2 * HOUR, &[0, 110 * MINUTE], &[glance]).absence(), None);
    }

    #[test]
    fn only_reading_the_report_lets_the_next_absence_start_another() {
        let left_at = |sign| timeline(9 * HOUR, &[0, 9 * HOUR], &[(4 * HOUR, sign)]).absence();
        let from = |left_at| Some(Absence { left_at, returned_at: Some(9 * HOUR) });
        assert_eq!(left_at(Sign::Visited { until: 4 * HOUR + MINUTE }), from(0));
        assert_eq!(left_at(Sign::DismissedBanner), from(4 * HOUR));
        assert_eq!(left_at(Sign::OpenedPage), from(4 * HOUR));
    }

    #[test]
    fn absences_from_before_the_store_do_not_pile_up() {
        let history = timeline(9 * HOUR, &[0, 2 * HOUR, 4 * HOUR], &[]);
        let absence = Timeline { kept_since: 9 * HOUR, ..history }.absence();
        assert_eq!(absence, Some(Absence { left_at: 4 * HOUR, returned_at: None }));
    }
}
