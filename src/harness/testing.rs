//! Runs a reader over inline records and tells its facts as short lines, for tests to compare.

use ratchet_events::Key;
use ratchet_events::capture::{Carry, Coverage, Source};
use ratchet_events::fact::{Body, CallResult, Effect, Fact, Region, Request, Scope, Speed, Tokens};

/// Asserts that the records give these lines, leaving out the kinds that `expected` has none of.
///
/// Keys are told as `#1`, `#2`, … in the order of their first mention. A fact in a subagent's
/// context ends in `@agent`. Facts are followed by the `unmeasured` and `excluded` shapes.
#[track_caller]
pub fn check(harness: &str, records: &[impl AsRef<str>], expected: &[&str]) {
    let kind = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
    let kinds: Vec<_> = expected.iter().map(|line| kind(line)).collect();
    let (facts, coverage) = read(harness, records);
    let mut keys = Keys::default();
    let mut lines = Vec::new();
    for (scope, fact) in &facts {
        if kinds.contains(&kind(&Keys::default().tell(scope, fact))) {
            lines.push(keys.tell(scope, fact));
        }
    }
    for (verdict, shapes) in [("unmeasured", coverage.unmeasured), ("excluded", coverage.excluded)]
    {
        if kinds.iter().any(|kind| kind == verdict) {
            lines.extend(shapes.iter().map(|(shape, count)| format!("{verdict} {shape} {count}")));
        }
    }
    assert_eq!(lines, expected);
}

/// The facts of the records, which must be the same however their bytes are cut into captures.
#[track_caller]
pub fn read(harness: &str, records: &[impl AsRef<str>]) -> (Vec<(Scope, Fact)>, Coverage) {
    let lines = records.iter().map(|record| record.as_ref().replace('\n', "") + "\n");
    let text: String = lines.collect();
    let (whole, coverage) = read_in_slices(harness, text.as_bytes(), text.len());
    for size in [1, 61, 509] {
        assert_eq!(read_in_slices(harness, text.as_bytes(), size).0, whole, "in slices of {size}");
    }
    (whole, coverage)
}

/// An effect in a few words: `read /a/b 1-80`.
pub fn effect(effect: &Effect) -> String {
    let known = |text: &Option<String>| text.clone().unwrap_or_else(|| "?".into());
    match effect {
        Effect::Read { path, region } => format!("read {path} {}", known(&region.map(lines))),
        Effect::Search { pattern, path } => format!("search {pattern} in {}", known(path)),
        Effect::List { path } => format!("list {}", known(path)),
        Effect::Edit { path } => format!("edit {}", known(path)),
        Effect::Database { path } => format!("database {path}"),
        Effect::Ask { questions } => format!("ask {}", questions.join(" ")),
        Effect::Plan { text } => format!("plan {text}"),
        Effect::Skill { name } => format!("skill {name}"),
        Effect::Poll { task } => format!("poll {}", known(task)),
        other => format!("{other:?}").to_lowercase(),
    }
}

/// The coverage is the last slice's.
fn read_in_slices(harness: &str, bytes: &[u8], size: usize) -> (Vec<(Scope, Fact)>, Coverage) {
    let reader = super::by_id(harness).unwrap();
    let (harness, name) = (harness.to_owned(), "test.jsonl".to_owned());
    let source = Source { harness, name, ..Source::default() };
    let (mut facts, mut carry, mut coverage) = (Vec::new(), Carry::default(), Coverage::default());
    for end in (size..bytes.len()).step_by(size).chain([bytes.len()]) {
        let reading = reader.read(&source, &carry, &bytes[carry.offset as usize..end]);
        for fact in reading.facts.facts {
            let scope = reading.facts.scopes[fact.scope as usize].clone();
            facts.push((scope, Fact { scope: 0, ..fact }));
        }
        (carry, coverage) = (reading.carry, reading.coverage);
    }
    (facts, coverage)
}

#[derive(Default)]
struct Keys(Vec<Key>);

impl Keys {
    fn tell(&mut self, scope: &Scope, fact: &Fact) -> String {
        let told = match &fact.body {
            Body::Opened => {
                format!("opened {} {}", scope.session, scope.cwd.as_deref().unwrap_or("?"))
            }
            Body::Request(request) => self.request(request),
            Body::Sent(key) => format!("sent {}", self.name(*key)),
            Body::Call(call) => {
                let effects: Vec<_> = call.effects.iter().map(effect).collect();
                let (key, step) = (self.name(call.key), self.name(call.step));
                format!("call {key} in {step} {}: {}", call.tool, effects.join(", "))
            }
            Body::Started(key) => format!("started {}", self.name(*key)),
            Body::Result(result) => self.result(result),
            Body::TaskEnded { task, outcome, stated_ms } => {
                format!("task {task} {outcome:?} {stated_ms:?}")
            }
            Body::Prompt(prompt) => {
                format!(
                    "prompt {}: {}",
                    if prompt.typed { "typed" } else { "relayed" },
                    prompt.text
                )
            }
            Body::Reply { text, .. } => format!("reply {text}"),
            Body::TurnEnded { key, interrupted } => {
                format!(
                    "turn {} {}",
                    self.name(*key),
                    if *interrupted { "stopped" } else { "done" }
                )
            }
            Body::Compaction { key } => format!("compaction {}", self.name(*key)),
            Body::Skill { key, name } => format!("skill {} {name}", self.name(*key)),
            Body::Billing(billing) => format!("billing {billing:?}"),
            Body::Limit(limit) => {
                format!("limit {:?} {:?} {}", limit.window_minutes, limit.used, limit.reached)
            }
            Body::Summed(key) => format!("summed {}", self.name(*key)),
            Body::ContextDropped => "dropped".into(),
            Body::PullRequest { url } => format!("pr {url}"),
            Body::Title { rank, text } => format!("title {rank} {text}"),
        };
        let agent = scope.agent.as_ref().map(|agent| format!("@{agent}"));
        words([Some(told), fact.copied.then(|| "copied".into()), agent])
    }

    fn request(&mut self, request: &Request) -> String {
        let bill = |model: &Option<String>, tokens: &Tokens| {
            let buckets = tokens.buckets().map(|count| count.map_or("?".into(), |n| n.to_string()));
            format!("{} {}", model.as_deref().unwrap_or("?"), buckets.join("/"))
        };
        let usage = &request.usage;
        let sides = request.side_requests.iter();
        let head = [
            Some(format!(
                "request {} {}",
                self.name(request.key),
                bill(&usage.model, &usage.tokens)
            )),
            request
                .step
                .filter(|step| *step != request.key)
                .map(|step| format!("for {}", self.name(step))),
            request.variant.map(|variant| format!("variant {}", self.name(variant))),
            request.sent_as.map(|sent| format!("sent as {}", self.name(sent))),
            request.part_of.map(|whole| format!("part of {}", self.name(whole))),
            (usage.requests != 1).then(|| format!("x{}", usage.requests)),
            usage.stated_cost.map(|cost| format!("stated {cost}")),
            (usage.speed != Speed::Standard).then(|| format!("{:?}", usage.speed)),
            (!request.complete).then(|| "partial".into()),
            request.aside.then(|| "aside".into()),
        ];
        words(
            head.into_iter()
                .chain(sides.map(|side| Some(format!("+ {}", bill(&side.model, &side.tokens))))),
        )
    }

    fn result(&mut self, result: &CallResult) -> String {
        let head = [
            Some(format!("result {}", self.name(result.call))),
            result.outcome.map(|outcome| format!("{outcome:?}")),
            result.decided_by.map(|decider| format!("by {decider:?}")),
            result.stated_ms.map(|millis| format!("{millis}ms")),
            result.region.map(lines),
            result.unchanged.then(|| "unchanged".into()),
            result.task.as_ref().map(|task| format!("as {task}")),
            (result.web_searches > 0).then(|| format!("{} searches", result.web_searches)),
            result.message.as_ref().map(|message| format!("({message})")),
        ];
        let answers =
            result.answers.iter().map(|it| Some(format!("{} {}", it.question, it.answer)));
        words(head.into_iter().chain(answers))
    }

    fn name(&mut self, key: Key) -> String {
        if !self.0.contains(&key) {
            self.0.push(key);
        }
        format!("#{}", self.0.iter().take_while(|known| **known != key).count() + 1)
    }
}

fn lines(region: Region) -> String {
    format!("{}-{}", region.first, region.last.map(|last| last.to_string()).unwrap_or_default())
}

fn words(words: impl IntoIterator<Item = Option<String>>) -> String {
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
