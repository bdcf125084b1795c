//! One small project in each language, with the faults that can be planted in it.

use ratchet_scan::Category::{self, *};

pub type Files = Vec<(String, String)>;

/// A small project. In the templates `NAME` is a function's name and `BODY` its statements.
pub struct Project {
    pub file: &'static str,
    pub test_file: &'static str,
    pub comment: &'static str,
    pub public: &'static str,
    pub private: &'static str,
    pub test: &'static str,
    clean: &'static str,
    pub assertion: &'static str,
    pub tautology: &'static str,
    pub faults: &'static [(Category, &'static str)],
}

pub const PROJECTS: [Project; 5] = [
    Project {
        file: "a.ts",
        test_file: "a.test.ts",
        comment: "//",
        public: "export function NAME(x: Input) { BODY }\n",
        private: "function NAME(x: Input) { BODY }\n",
        test: "it('NAME', () => { BODY })\n",
        clean: "x.STEP(x.b + 1)",
        assertion: "expect(Load(1)).toBe(2)",
        tautology: "Save(1); expect(true).toBe(true)",
        faults: &[
            (Security, "eval(x.code)"),
            (TypeSafety, "use(x as any)"),
            (ErrorHandling, "try { go() } catch {}"),
            (Performance, "for (const id of x) await fetch(id)"),
            (CodeQuality, "debugger"),
        ],
    },
    Project {
        file: "a.js",
        test_file: "a.test.js",
        comment: "//",
        public: "export const NAME = (x) => { BODY }\n",
        private: "const NAME = (x) => { BODY }\n",
        test: "test('NAME', () => { BODY })\n",
        clean: "x.STEP(x.b + 1)",
        assertion: "assert.equal(Load(1), 2)",
        tautology: "Save(1); assert.equal(1, 1)",
        faults: &[
            (Security, "exec(`ls ${x}`)"),
            (ErrorHandling, "go().catch(() => {})"),
            (Performance, "use(JSON.parse(JSON.stringify(x)))"),
            (CodeQuality, "use({ a: 1, a: 2 })"),
        ],
    },
    Project {
        file: "a.py",
        test_file: "test_a.py",
        comment: "#",
        public: "def NAME(x: Input): BODY\n",
        private: "def _NAME(x: Input): BODY\n",
        test: "def test_NAME(): BODY\n",
        clean: "x.STEP(x.b + 1)",
        assertion: "assert Load(1) == 2",
        tautology: "Save(1); assert True",
        faults: &[
            (Security, "pickle.loads(x)"),
            (TypeSafety, "use(x)  # type: ignore"),
            (ErrorHandling, "requests.get(x)"),
            (Performance, "use(sorted(x)[0])"),
            (CodeQuality, "breakpoint()"),
        ],
    },
    Project {
        file: "a.go",
        test_file: "a_test.go",
        comment: "//",
        public: "func NAME(x Input) { BODY }\n",
        private: "func pNAME(x Input) { BODY }\n",
        test: "func TestNAME(t *testing.T) { BODY }\n",
        clean: "x.STEP(x.b + 1)",
        assertion: "if Load(1) != 2 { t.Fatal() }",
        tautology: "Save(1); assert.True(t, true)",
        faults: &[
            (Security, "use(tls.Config{InsecureSkipVerify: true})"),
            (TypeSafety, "use(x.(int))"),
            (ErrorHandling, "json.Unmarshal(x, &x)"),
            (Performance, "for _, f := range x { defer f.Close() }"),
            (CodeQuality, "if x.a { use() } else { use() }"),
        ],
    },
    Project {
        file: "a.rs",
        test_file: "tests/a.rs",
        comment: "//",
        public: "pub fn NAME(x: Input) { BODY; }\n",
        private: "fn NAME(x: Input) { BODY; }\n",
        test: "#[test] fn NAME() { BODY; }\n",
        clean: "x.STEP(x.b + 1)",
        assertion: "assert_eq!(Load(1), 2)",
        tautology: "Save(1); assert_eq!(1, 1)",
        faults: &[
            (Security, "x.danger_accept_invalid_certs(true)"),
            (TypeSafety, "put(x.len() as u8)"),
            (ErrorHandling, "x.get().unwrap()"),
            (Performance, "for a in x { Regex::new(\"a\"); }"),
            (CodeQuality, "dbg!(x)"),
        ],
    },
];

pub fn filled(template: &str, name: &str, body: &str) -> String {
    template.replace("NAME", name).replace("BODY", body)
}

impl Project {
    /// `count` clean statements, each unlike any other.
    pub fn steps(&self, word: &str, count: usize) -> String {
        let step = |number| self.clean.replace("STEP", &format!("{word}{number}"));
        (0..count).map(step).collect::<Vec<_>>().join("; ")
    }

    /// `Load`, which is tested and ends with `last`, and `Save`, which is not tested.
    pub fn with(&self, last: &str) -> Files {
        let load = filled(self.public, "Load", &format!("{}; {last}", self.steps("load", 40)));
        let save = filled(self.public, "Save", &self.steps("save", 5));
        vec![
            (self.file.into(), load + &save),
            (self.test_file.into(), filled(self.test, "Loads", self.assertion)),
        ]
    }

    /// Large enough to be above the least size, with a fault in every category.
    pub fn faulty(&self) -> Files {
        let mut files = self.with(&self.steps("more", 20));
        let mut calls = String::new();
        for (number, (_, fault)) in self.faults.iter().enumerate() {
            let name = format!("Fault{}", "abcde".split_at(number).0);
            files[0].1 += &filled(self.public, &name, fault);
            calls += &format!("{name}(x); ");
        }
        files[0].1 += &filled(self.public, "All", &(calls + "Save(x); Load(x)"));
        files
    }
}
