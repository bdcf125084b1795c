//! Compares a rate before and after, allowing for friction that comes in bursts within a session.

use serde::Serialize;

/// One session's habits, however long it is, are no evidence about the project.
const MIN_SESSIONS: usize = 3;
/// To call it no change, the old rate must have had the chance to show this often.
const MIN_EXPECTED: f64 = 10.0;
/// Normal quantiles for two-sided intervals of 95% and 99%. A relapse is looked for in several
/// places, so it has to meet the stricter one.
const Z_95: f64 = 1.96;
const Z_99: f64 = 2.576;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Sample {
    pub sessions: u64,
    pub opportunities: u64,
    pub occurrences: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Held,
    Regressed,
    NoChange,
    TooEarly,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Held => "Held",
            Self::Regressed => "Regressed",
            Self::NoChange => "No change",
            Self::TooEarly => "Too early",
        }
    }
}

#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub before: Sample,
    pub after: Sample,
    /// The 95% interval of the rate after over the rate before. Its top is infinite if that was zero.
    pub interval: Option<(f64, f64)>,
    /// The latest sessions, if the rate fell and has come back in them.
    pub relapse: Option<Sample>,
}

impl Sample {
    fn sum(samples: &[Self]) -> Self {
        samples.iter().fold(Self::default(), |sum, sample| Self {
            sessions: sum.sessions + sample.sessions,
            opportunities: sum.opportunities + sample.opportunities,
            occurrences: sum.occurrences + sample.occurrences,
        })
    }

    pub fn rate(&self) -> Option<f64> {
        (self.opportunities > 0).then(|| self.occurrences as f64 / self.opportunities as f64)
    }
}

/// Takes one sample for each session with an opportunity, the earliest first.
pub fn judge(before: &[Sample], after: &[Sample]) -> Judgement {
    let (interval, relapse) = (ratio_interval(before, after, Z_95), relapse(before, after));
    let enough_sessions = after.len() >= MIN_SESSIONS;
    let (before, after) = (Sample::sum(before), Sample::sum(after));
    let expected = before.rate().map(|rate| rate * after.opportunities as f64);
    let verdict = match interval.filter(|_| enough_sessions) {
        Some((low, _)) if low > 1.0 || relapse.is_some() => Verdict::Regressed,
        Some((_, high)) if high < 1.0 => Verdict::Held,
        // A halving would have shown, or there is as much evidence as the baseline can be set against.
        Some((low, _))
            if expected >= Some(MIN_EXPECTED)
                && (low > 0.5 || after.opportunities >= before.opportunities) =>
        {
            Verdict::NoChange
        }
        _ => Verdict::TooEarly,
    };
    Judgement { verdict, before, after, interval, relapse }
}

/// The latest half, quarter, eighth… of the sessions, if the fix held until then and not in them.
fn relapse(before: &[Sample], after: &[Sample]) -> Option<Sample> {
    let lengths = std::iter::successors(Some(after.len() / 2), |length| Some(length / 2));
    let mut splits = lengths
        .take_while(|&length| length >= MIN_SESSIONS)
        .map(|length| after.split_at(after.len() - length));
    let fell =
        |later: &[Sample]| ratio_interval(before, later, Z_95).is_some_and(|(_, high)| high < 1.0);
    let rose = |early: &[Sample], recent: &[Sample]| {
        ratio_interval(early, recent, Z_99).is_some_and(|(low, _)| low > 1.0)
    };
    splits
        .find(|(early, recent)| fell(early) && !fell(recent) && rose(early, recent))
        .map(|(_, recent)| Sample::sum(recent))
}

/// Given all the occurrences, the share that falls into `second` is binomial. This is Wilson's
/// interval for that share, turned into a ratio of rates, with the counts discounted for burstiness.
fn ratio_interval(first: &[Sample], second: &[Sample], z: f64) -> Option<(f64, f64)> {
    let (one, two) = (Sample::sum(first), Sample::sum(second));
    let occurrences = (one.occurrences + two.occurrences) as f64;
    if one.opportunities == 0 || two.opportunities == 0 || occurrences == 0.0 {
        return None;
    }
    let evidence = occurrences / burstiness(first).max(burstiness(second));
    let z = widened(z, first.len() + second.len());
    let (share, spread) = (two.occurrences as f64 / occurrences, z * z / evidence);
    let centre = (share + spread / 2.0) / (1.0 + spread);
    let margin = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt() / (1.0 + spread);
    let ratio =
        |share: f64| share / (1.0 - share) * one.opportunities as f64 / two.opportunities as f64;
    let high = if one.occurrences == 0 { f64::INFINITY } else { ratio(centre + margin) };
    Some((ratio((centre - margin).max(0.0)), high))
}

/// How many times more the sessions vary than independent occurrences would; never below 1.
fn burstiness(sessions: &[Sample]) -> f64 {
    let (sum, count) = (Sample::sum(sessions), sessions.len() as f64);
    let Some(rate) = sum.rate().filter(|&rate| rate > 0.0 && count > 1.0) else { return 1.0 };
    let squares: f64 = sessions
        .iter()
        .map(|session| (session.occurrences as f64 - rate * session.opportunities as f64).powi(2))
        .sum();
    (squares / sum.occurrences as f64 * count / (count - 1.0)).max(1.0)
}

/// Student's quantile for a normal one, to first order, since burstiness is itself estimated.
fn widened(z: f64, sessions: usize) -> f64 {
    z + (z.powi(3) + z) / (4.0 * sessions.saturating_sub(2).max(1) as f64)
}

#[cfg(test)]
mod tests {
    use ratchet_events::Key;

    use super::*;

    fn alike(sessions: usize, occurrences: u64) -> Vec<Sample> {
        vec![Sample { sessions: 1, opportunities: 20, occurrences }; sessions]
    }

    /// Sessions of 1 to 60 opportunities. With `moods`, a third have no friction and a third twice as much.
    fn simulate(seed: &str, sessions: usize, rate: f64, moods: bool) -> Vec<Sample> {
        let mut draws = 0u64;
        let mut uniform = || {
            draws += 1;
            u64::from_le_bytes(*Key::of_parts(&[seed.as_bytes(), &draws.to_le_bytes()]).as_bytes())
                as f64
                / u64::MAX as f64
        };
        let session = |_| {
            let opportunities = 1 + (uniform().powi(2) * 60.0) as u64;
            let rate = if moods { rate * (uniform() * 3.0).floor() } else { rate };
            Sample {
                sessions: 1,
                opportunities,
                occurrences: (0..opportunities).filter(|_| uniform() < rate).count() as u64,
            }
        };
        (0..sessions).map(session).collect()
    }

    fn per_cent(
        wanted: Verdict,
        sessions: usize,
        (before, after): (f64, f64),
        moods: bool,
    ) -> usize {
        let trial = |trial| {
            judge(
                &simulate(&format!("b{trial}"), sessions, before, moods),
                &simulate(&format!("a{trial}"), sessions, after, moods),
            )
        };
        (0..100).filter(|&number| trial(number).verdict == wanted).count()
    }

    #[test]
    fn without_a_change_it_says_held_in_at_most_5_of_100() {
        for (sessions, moods) in [(4, false), (4, true), (12, true), (60, false), (60, true)] {
            for verdict in [Verdict::Held, Verdict::Regressed] {
                let wrong = per_cent(verdict, sessions, (0.2, 0.2), moods);
                println!("{sessions} sessions, moods {moods}: {verdict:?} {wrong}");
                assert!(wrong <= 5);
            }
        }
    }

    #[test]
    fn with_a_halving_and_ample_data_it_says_held_in_at_least_90_of_100() {
        for (sessions, moods) in [(40, false), (100, true)] {
            let right = per_cent(Verdict::Held, sessions, (0.2, 0.1), moods);
            println!("{sessions} sessions, moods {moods}: Held {right}");
            assert!(right >= 90);
        }
    }

    #[test]
    fn a_quiet_week_is_not_a_fix() {
        let barely_used = [Sample { sessions: 1, opportunities: 1, occurrences: 0 }; 5];
        for after in [&[][..], &alike(2, 0), &barely_used] {
            assert_eq!(judge(&alike(10, 4), after).verdict, Verdict::TooEarly);
        }
    }

    #[test]
    fn clear_cases_get_clear_verdicts() {
        let verdict = |after: &[Sample]| judge(&alike(10, 4), after).verdict;
        assert_eq!(verdict(&alike(5, 0)), Verdict::Held);
        assert_eq!(verdict(&alike(10, 4)), Verdict::NoChange);
        assert_eq!(verdict(&alike(5, 10)), Verdict::Regressed);
        assert_eq!(verdict(&[alike(30, 0), alike(5, 4)].concat()), Verdict::Regressed);
    }

    /// Wilson's 95% interval for 10 of 40 is 0.1419 to 0.4019.
    #[test]
    fn the_interval_is_wilsons_where_sessions_are_many_and_even() {
        let quiet = [Sample { sessions: 1, opportunities: 1, occurrences: 0 }; 5_000];
        let with = |occurrences| {
            [
                &vec![Sample { sessions: 1, opportunities: 1, occurrences: 1 }; occurrences][..],
                &quiet[occurrences..],
            ]
            .concat()
        };
        let (low, high) = judge(&with(30), &with(10)).interval.unwrap();
        assert!(
            (low - 0.1419 / 0.8581).abs() < 1e-3 && (high - 0.4019 / 0.5981).abs() < 1e-3,
            "{low} {high}"
        );
    }
}
