//! Reads LiteLLM's `model_prices_and_context_window.json`, whose prices are dollars a token.

use std::collections::BTreeMap;

use ratchet_events::fact::Speed;
use ratchet_events::price::{AtSpeed, Factor, LongRates, Rate, TokenRates};
use serde_json::Value;

const BUCKETS: [&str; 5] = [
    "input_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
    "output_cost_per_token",
];
/// The file's own documentation, which is written as an entry.
const EXAMPLE_ENTRY: &str = "sample_spec";

pub struct Import {
    pub rates: Vec<Rate>,
    /// Entries that are not priced by the token, such as image models.
    pub skipped: u64,
}

pub fn parse(json: &str) -> serde_json::Result<Import> {
    let mut entries: BTreeMap<String, Value> = serde_json::from_str(json)?;
    entries.remove(EXAMPLE_ENTRY);
    let rates: Vec<_> = entries.iter().filter_map(|(model, entry)| rate(model, entry)).collect();
    Ok(Import { skipped: (entries.len() - rates.len()) as u64, rates })
}

fn rate(model: &str, entry: &Value) -> Option<Rate> {
    let base = bucket_rates(entry, "");
    let input = base[0].filter(|_| base[4].is_some())?;
    let thousands = entry.as_object()?.keys().find_map(|key| {
        key.strip_prefix("input_cost_per_token_above_")?
            .strip_suffix("k_tokens")?
            .parse::<u32>()
            .ok()
    });
    let long = thousands.map(|thousands| {
        let stated = bucket_rates(entry, &format!("_above_{thousands}k_tokens"));
        let rates = std::array::from_fn(|bucket| stated[bucket].or(base[bucket]));
        LongRates {
            from_tokens: u64::from(thousands) * 1000 + 1,
            rates,
            at_speed: AtSpeed::LongOnly,
        }
    });
    let speeds = [(Speed::Fast, "_priority"), (Speed::Flex, "_flex")].into_iter().filter_map(
        |(speed, suffix)| {
            let multiple =
                (bucket_rates(entry, suffix)[0]? * u64::from(Factor::ONE.0)).checked_div(input)?;
            Some((speed, Factor(multiple.try_into().ok()?)))
        },
    );
    let web_search =
        picodollars(&entry["search_context_cost_per_query"]["search_context_size_medium"]);
    Some(Rate {
        model: model.trim().to_lowercase(),
        from: None,
        base,
        long,
        speeds: speeds.collect(),
        regional: None,
        web_search,
    })
}

fn bucket_rates(entry: &Value, suffix: &str) -> TokenRates {
    let [input, read, write, write_1h, output] =
        BUCKETS.map(|bucket| picodollars(&entry[format!("{bucket}{suffix}")]));
    [input, read, write.or(input), write_1h, output]
}

fn picodollars(dollars: &Value) -> Option<u64> {
    dollars
        .as_f64()
        .filter(|dollars| (0.0..=1.0).contains(dollars))
        .map(|dollars| (dollars * 1e12).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_priced_entries_become_rates_and_the_others_are_counted() {
        let import = parse(
            r#"{"sample_spec": {"input_cost_per_token": 0, "output_cost_per_token": 0},
                "painter": {"input_cost_per_pixel": 1e-8},
                "Acme-1": {"input_cost_per_token": 3e-6, "output_cost_per_token": 1.5e-5, "cache_read_input_token_cost": 3e-7,
                           "input_cost_per_token_above_200k_tokens": 6e-6, "input_cost_per_token_priority": 7.5e-6}}"#,
        )
        .unwrap();
        let [rate] = import.rates.as_slice() else { panic!("expected one rate") };
        assert_eq!((rate.model.as_str(), import.skipped), ("acme-1", 1));
        assert_eq!(
            rate.base,
            [Some(3_000_000), Some(300_000), Some(3_000_000), None, Some(15_000_000)]
        );
        assert_eq!(
            rate.long.as_ref().map(|long| (long.from_tokens, long.rates[0])),
            Some((200_001, Some(6_000_000)))
        );
        assert_eq!(rate.speeds, [(Speed::Fast, Factor(25_000))]);
    }
}
