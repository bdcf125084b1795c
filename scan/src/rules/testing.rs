//! Code that tests do not reach, and tests that cannot fail. `score::across` decides these.

use super::{Category, Check, EVERY, Rule, SCRIPTS, Severity};

pub const RULES: &[&Rule] =
    &[&UNTESTED, &THINLY_TESTED, &ASSERTS_NOTHING, &TAUTOLOGICAL, &SKIPPED, &FOCUSED];

pub const UNTESTED: Rule = Rule {
    id: "untested-code",
    category: Category::Testing,
    severity: Severity::Low,
    message: "No test that asserts anything leads to this code.",
    remedy: "Add a test that calls it and checks the result.",
    languages: EVERY,
    check: Check::Tree,
    fires: &[
        "py: def add(a, b): return a + b",
        "rs: /// ```\n/// add(1); assert!(true);\n/// ```\npub fn add(a: u8) -> u8 { a + 1 }",
        "py: def add(a, b): return a + b ::: _test.py: def test_add(): add(1, 2)",
        "rs: pub fn add(a: u8) -> u8 { a + 1 } #[test] fn adds() { unknown!(add(1)); }",
        "ts: export const add = (a, b) => a + b ::: .test.ts: it('is', () => { expect(add).toBeDefined() })",
        "rs: pub fn add(a: u8) -> u8 { a + 1 } #[test] #[ignore] fn adds() { assert_eq!(add(1), 2) }",
    ],
    spares: &[
        "py: def add(a): return inc(a)\ndef inc(a): return a + 1 ::: _test.py: def test_add(): assert add(1) == 2",
        "ts: export const add = (a, b) => a + b ::: .test.ts: it('adds', () => { expect(add(1, 2)).toBe(3) })",
        "rs: /// ```\n/// assert_eq!(add(1), 2);\n/// ```\npub fn add(a: u8) -> u8 { a + 1 }",
        "go: func Add(a int) int { return a + 1 } ::: _test.go: func TestAdd(t *testing.T) { if Add(1) != 2 { t.Fatal() } }",
        "rs: pub fn add(a: u8) -> u8 { a + 1 } #[test] fn adds() { assert_eq!(add(1), 2) }",
        "js: function f() { return all([function step() { return g() }]) } ::: .test.js: it('a', () => { expect(f()).toBe(1) })",
        "py: class A:\n  def on(self, a): return getattr(self, a)()\n  def x(self): return y() ::: _test.py: def test_on(): assert A().on(1)",
        "go: func Add(a int) int { return a + 1 } ::: _test.go: func TestAdd(t *testing.T) { if Add(1) != 2 { panic(1) } }",
        "go: func Run() int { return walk(&walker{}) }\nfunc (w *walker) Exit() int { return go1() } ::: _test.go: func TestRun(t *testing.T) { if Run() != 2 { t.Fatal() } }",
        "rs: impl PartialEq<A> for str { fn eq(&self, a: &A) -> bool { same(a) } } #[test] fn a() { assert!(\"a\" == A::new()) }",
        "py: def add(a): return inc(a)\ndef test_add(): assert add(1) == 2",
        "rs: pub fn add(a: u8) -> u8 { a + 1 } #[test] fn adds() { same!(add(1), 2); } \
        ::: _test.rs: macro_rules! same { ($a:expr, $b:expr) => { assert_eq!($a, $b) } }",
        "rs: fn _is_send() { fn check<T: Send>() { other::<T>() } check::<A>() }",
        "py: def on(a): return getattr(B, f'do_{a}')()\ndef do_x(): return x() ::: _test.py: def test_on(): assert on('x')",
    ],
};

pub const THINLY_TESTED: Rule = Rule {
    id: "thinly-tested",
    category: Category::Testing,
    severity: Severity::Low,
    message: "Tests lead here, but make too few different assertions for all the code that they reach.",
    remedy: "Add a test that calls it directly and checks the result.",
    languages: EVERY,
    check: Check::Tree,
    fires: &["js: function f(x) { return x.a().b().c().d().e().f().g().h().i().j().k().l().m().n().o().p().q() + g(x) }
        function g(x) { return x.b().c().d().e().f().g().h().i().j().k().l().m().n().o().p().q().r() + h(x) }
        function h(x) { return x.c().d().e().f().g().h().i().j().k().l().m().n().o().p().q().r().s() } \
        ::: .test.js: it('runs', () => { expect(f(1)).toBe(2); expect(f(2)).toBe(3) })"],
    spares: &[
        "js: function f(x) { return x.a() } ::: .test.js: it('runs', () => { expect(f(1)).toBe(2) })",
        "js: function f(x) { return x.a().b().c().d().e().f().g().h().i().j().k().l().m().n().o().p().q().r().s().t().u().v().w().x().y().z()
        .a().b().c().d().e().f().g().h().i().j().k().l().m().n().o().p().q().r().s().t().u().v().w().x().y().z() } \
        ::: .test.js: it('runs', () => { for (const [a, b] of cases) expect(f(a)).toBe(b) })",
    ],
};

pub const ASSERTS_NOTHING: Rule = Rule {
    id: "test-asserts-nothing",
    category: Category::Testing,
    severity: Severity::Low,
    message: "This test asserts nothing, so a wrong result passes it.",
    remedy: "Assert on what the code returns or does.",
    languages: EVERY,
    check: Check::Tree,
    fires: &[
        "_test.py: def test_a(): print(run()) ::: py: def run(): pass",
        "_test.py: def check(x): pass\ndef test_a(): check(run()) ::: py: def run(): pass",
        "_test.py: def test_a():\n  return\n  assert run()",
        ".test.js: test('a', () => {})",
        ".test.js: test('a', async () => { await run(1) }) ::: js: function run() {}",
        "_test.go: func TestA(t *testing.T) { t.Log(run()) } ::: go: func run() {}",
        "rs: fn run() {} #[test] fn a() { run(); }",
        "rs: fn run() {} #[cfg(test)] macro_rules! quiet { () => {} } #[test] fn a() { quiet!(); println!(\"{}\", run()); }",
    ],
    spares: &[
        "_test.py: def same(a): assert a == 1\ndef test_a(): same(run())",
        "_test.py: def test_a():\n  with pytest.raises(KeyError): run()",
        ".test.js: it('a', () => { run().should.be.empty })",
        ".test.js: test('a', t => { t.is(run(), 1) })",
        ".test.js: test('a', ({ same }) => { same(run(), 1) })",
        ".test.js: test('a', t => { t.test('b', st => { st['throws'](run) }) })",
        ".test.js: it('a', done => { run(error => done(error)) })",
        "_test.go: func TestA(t *testing.T) { var _ error = new(Gone) }",
        ".test.js: it('a', async () => { await waitForText('saved') })",
        "_test.py: def test_a():\n  warnings.simplefilter('error')\n  run()",
        ".test.js: function cases(t) { t.test('b', t => { t.is(run(), 1) }) }; test('a', t => { cases(t) })",
        "rs: #[test] fn a() { static _A: Slab = Slab::new(); }",
        "_test.py: def test_a(self):\n  verdict = self.assertTrue if on else self.assertFalse\n  verdict(run())",
        ".test.js: test('a', t => a(t)) ::: .spec.js: module.exports = t => { t.is(run(), 1) }",
        ".test.js: test('a', t => { t.doesNotThrow(run) })",
        "_test.py: def test_a(validator): validator.validate(run())",
        "_test.py: def test_a(snapshot): snapshot.run(run()) ::: py: def run(): pass",
        "rs: #[template] #[rstest] fn cases() {}",
        "_test.py: def same(a): eq_(a, 1)\ndef test_a(): same(run()) ::: py: def run(): pass",
        "_test.py: @image_comparison('a.png')\ndef test_a(): run() ::: py: def run(): pass",
        "_test.go: func TestA(t *testing.T) { run(t) } ::: go: func run(t T) {}",
        ".test.js: it('a', done => { run(done) }) ::: js: function run() {}",
        ".test.js: it('a', sharedCase)",
        ".test.js: const get = require('b'); it('a', () => { get(run()) }) ::: js: function run() {}",
        "rs: #[test] fn a() { fn assert_send<T: Send>() {} assert_send::<A>(); }",
        "_test.go: func TestA(t *testing.T) { require.NoError(t, run()) }",
        "_test.go: func TestA(t *testing.T) { So(run(), ShouldBeNil) }",
        "_test.py: @raises_exception(KeyError, 'gone')\ndef test_a(): run()",
        ".test.js: test('a', t => { const equal = t.assert.equal; equal(run(), 1) })",
        ".test.js: const { ok } = require('node:assert'); test('a', () => { ok(run()) })",
        ".test.js: import { ok } from 'assert'; test('a', () => { ok(run()) })",
        ".test.js: test('a', t => { t.test('b', st2 => { st2.equal(run(), 1) }) })",
        ".test.js: test('a', t => { const p = planned(t, 1); run(it => p.ok(it)) })",
        "_test.py: def test_a():\n  try: run()\n  except E: pass\n  else: raise ValueError('no error')",
        "rs: #[test] fn a() { TestCases::new().compile_fail(\"ui/*.rs\"); }",
        "rs: #[test] #[should_panic] fn a() { run(); }",
        "rs: #[test] fn a() { parses_to! { input: 1 } }",
        "_test.py: def test_a(n=1): assert run(n)\ndef test_b(): test_a(2)",
    ],
};

pub const TAUTOLOGICAL: Rule = Rule {
    id: "tautological-test",
    category: Category::Testing,
    severity: Severity::Medium,
    message: "This test's assertions pass whatever the code does.",
    remedy: "Compare a result of the code with a value worked out apart from it.",
    languages: EVERY,
    check: Check::Tree,
    fires: &[
        ".test.ts: it('a', () => { run(); expect(1 + 1).toBe(2) }) ::: ts: function run() {}",
        ".test.ts: it('a', () => { const x = 1; expect(x).toBe(1) })",
        ".test.ts: it('a', () => { try { expect(run()).toBe(1) } catch {} })",
        ".test.js: test('a', t => { const equal = t.assert.equal; run(); equal(1, 1) }) ::: js: function run() {}",
        "_test.py: def test_a(): assert run() or True",
        "_test.py: def test_a(self):\n  x = run()\n  self.assertEqual(x, x) ::: py: def run(): pass",
        "_test.go: func TestA(t *testing.T) { if 1 != 1 { t.Fatal(run()) } }",
        "_test.go: func TestA(t *testing.T) { if 1 != 1 { panic(1) } }",
        "rs: fn run() {} #[test] fn a() { run(); assert!(true); }",
    ],
    spares: &[
        ".test.ts: it('a', () => { let x = 1; run(() => { x = 2 * x }); expect(x).toBe(2) })",
        "_test.py: def test_a():\n  seen = []\n  run(seen)\n  assert seen == [1]",
        ".test.ts: it('a', () => { assert.isTrue(parse('a') === parse('a')) })",
        "_test.py: def test_selfEqual(self):\n  x = run()\n  self.assertEqual(x, x)",
        "rs: #[test] fn a() { assert_eq!(run(), 2); }",
        "_test.py: def test_a():\n  compare(run(), 1)\n  assert True",
        "_test.py: def test_a(self):\n  try: run()\n  except E: pass\n  else: self.assertEqual(False, 'no error')",
        "rs: #[test] fn a() { let mut seen = false; if run() { seen = true; } assert!(seen); }",
        ".test.js: it('a', () => { on('event', () => { assert(false, 'unexpected') }) })",
        "rs: #[test] fn a() { t.roll().expect(\"rolled\"); }",
        "_test.go: func TestA(t *testing.T) { calls = 0; run(); if calls != 1 { t.Fatal() } }",
    ],
};

pub const SKIPPED: Rule = Rule {
    id: "skipped-test",
    category: Category::Testing,
    severity: Severity::Low,
    message: "This test never runs, or is expected to fail.",
    remedy: "Make it pass and turn it on, or skip it only where it cannot run.",
    languages: EVERY,
    check: Check::Tree,
    fires: &[
        ".test.js: describe.skip('a', () => { it('b', () => { expect(f()).toBe(1) }) })",
        "_test.py: @pytest.mark.skip\ndef test_a(): assert f()",
        "_test.py: pytestmark = pytest.mark.skipif(True)\ndef test_a(): assert f()",
        "_test.go: func TestA(t *testing.T) { t.Skip() }",
        "rs: #[test] #[ignore] fn a() { assert!(f()) }",
    ],
    spares: &[
        "rs: #[test] #[rustfmt::skip] fn a() { assert!(f()) }",
        "_test.py: @pytest.mark.skipif(WINDOWS)\ndef test_a(): assert f()",
        "_test.go: func TestA(t *testing.T) { if testing.Short() { t.Skip() } }",
    ],
};

pub const FOCUSED: Rule = Rule {
    id: "focused-test",
    category: Category::Testing,
    severity: Severity::High,
    message: "`only` stops the other tests from running.",
    remedy: "Remove `only`.",
    languages: SCRIPTS,
    check: Check::Tree,
    fires: &[".test.js: it.only('a', () => { expect(f()).toBe(1) })"],
    spares: &[".test.js: it('only', () => { expect(f()).toBe(1) })"],
};
