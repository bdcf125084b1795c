//! A status as one line, and as JSON for those who draw their own.

use ratchet_events::fact::Limit;
use ratchet_events::price::Picodollars;
use ratchet_events::time::{self, DAY, Millis};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::measure::{Total, dollars};
use ratchet_projections::text::money;
use serde_json::{Value, json};

use super::Status;

impl Status {
    /// What is not known is left out. Times are by the clock, since an idle client does not redraw.
    pub fn line(&self, calendar: &Calendar) -> String {
        let costs = [(Some(self.session), "session"), (self.today, "today")]
            .map(|(total, label)| Some(format!("{} {label}", cost(total?)?)));
        let burn_rate = self.dollars_per_hour.map(|rate| format!("{}/h", money(rate)));
        let limits = self.limits.iter().map(|limit| allowance(limit, calendar));
        let cache = self.cache_cold_at.map(|at| match at > calendar.now {
            true => format!("cache warm until {}", clock(at, calendar)),
            false => "cache cold".to_owned(),
        });
        let parts = costs.into_iter().chain([burn_rate]).chain(limits).chain([cache]);
        parts.flatten().collect::<Vec<_>>().join(" · ")
    }

    pub fn to_json(&self) -> Value {
        let limit = |limit: &Limit| {
            json!({
                "name": limit.name,
                "window_minutes": limit.window_minutes,
                "used_pct": limit.used.map(|used| f64::from(used) / 100.0),
                "resets_at": limit.resets_at.map(time::format),
            })
        };
        json!({
            "session_list_cost_usd": self.session.sum().map(dollars),
            "session_unpriced_requests": self.session.missing(),
            "today_list_cost_usd": self.today.and_then(|today| today.sum()).map(dollars),
            "today_unpriced_requests": self.today.map(|today| today.missing()),
            "list_cost_usd_per_hour": self.dollars_per_hour,
            "limits": Vec::from_iter(self.limits.iter().map(limit)),
            "cache_cold_at": self.cache_cold_at.map(time::format),
        })
    }
}

/// `$1.20`, or `$1.20+` where some requests have no price.
fn cost(total: Total<Picodollars>) -> Option<String> {
    match (total.sum().map(dollars), total.missing()) {
        (None, 0) => None,
        (None, _) => Some("unpriced".to_owned()),
        (Some(sum), 0) => Some(money(sum)),
        (Some(sum), _) => Some(money(sum) + "+"),
    }
}

/// `5h 42% until 14:00`. A reading from before its reset says nothing any more.
fn allowance(limit: &Limit, calendar: &Calendar) -> Option<String> {
    let window = match limit.window_minutes? / 60 {
        hours @ ..24 => format!("{hours}h"),
        hours => format!("{}d", hours / 24),
    };
    let until = match limit.resets_at {
        Some(at) if at <= calendar.now => return None,
        Some(at) if at - calendar.now < DAY => format!(" until {}", clock(at, calendar)),
        _ => String::new(),
    };
    Some(format!("{window} {}%{until}", limit.used? / 100))
}

fn clock(at: Millis, calendar: &Calendar) -> String {
    let mut clock = calendar.clock(at);
    clock.split_off(clock.len() - "15:04".len())
}
