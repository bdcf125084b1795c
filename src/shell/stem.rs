//! A command's name without its arguments.
//!
//! Only programs known to have subcommands get more than one word, so that a file name or a
//! password never passes for one.

use super::args::{Args, Valued, Word};

const LONGEST_PROGRAM: usize = 40;
const LONGEST_SUBCOMMAND: usize = 24;

/// Options that may stand before a subcommand.
#[rustfmt::skip]
pub const GLOBAL_OPTIONS: Valued = Valued {
    short: "CcRFfnpwHj",
    long: &[
        "git-dir", "work-tree", "repo", "filter", "prefix", "cwd", "dir", "directory", "workspace",
        "file", "context", "namespace", "config", "manifest-path", "project", "profile", "region",
        "host", "env-file", "token", "password", "user", "kubeconfig",
    ],
};

pub fn of(words: &[Word]) -> Option<String> {
    let (first, mut rest) = words.split_first()?;
    // `npx tool@1.2` and `npx @scope/tool` run `tool`.
    let program = first.program().split('@').next()?;
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+[".contains(&byte);
    if !(1..=LONGEST_PROGRAM).contains(&program.len()) || !program.bytes().all(is_name) {
        return None;
    }
    let mut stem = program.to_owned();
    while has_subcommands(&stem)
        && let Some((word, after)) = subcommand(rest)
    {
        stem.extend([" ", word]);
        rest = after;
    }
    Some(stem)
}

#[rustfmt::skip]
pub fn prepares(stem: &str) -> bool {
    matches!(stem,
        "source" | "." | "eval" | "nvm" | "mktemp" | "mkdir" | "kill" | "pkill" | "git add"
        | "git fetch" | "gofmt" | "goimports" | "cargo fmt" | "go fmt" | "ruff format"
    )
}

fn subcommand<'w>(words: &'w [Word<'w>]) -> Option<(&'w str, &'w [Word<'w>])> {
    let toolchains = words.iter().take_while(|word| word.text.starts_with('+')).count();
    let (word, rest) = Args::leading(&words[toolchains..], GLOBAL_OPTIONS).1.split_first()?;
    let text = &*word.text;
    let is_subcommand = text.len() <= LONGEST_SUBCOMMAND
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
        && text.bytes().filter(u8::is_ascii_digit).count() <= 2;
    is_subcommand.then_some((text, rest))
}

#[rustfmt::skip]
fn has_subcommands(stem: &str) -> bool {
    matches!(stem,
        "git" | "git stash" | "git worktree" | "git submodule" | "hg" | "jj" | "svn" | "arc"
        | "gh" | "gh pr" | "gh issue" | "gh run" | "gh repo" | "gh release" | "gh workflow"
        | "gh auth" | "gh search" | "gh label" | "glab" | "glab mr" | "glab ci"
        | "cargo" | "cargo nextest" | "rustup" | "go" | "go mod" | "go tool" | "golangci-lint"
        | "npm" | "npm run" | "pnpm" | "pnpm run" | "yarn" | "yarn run" | "bun" | "bun run"
        | "deno" | "deno task" | "turbo" | "turbo run" | "nx" | "next" | "playwright" | "prisma"
        | "uv" | "uv pip" | "pip" | "pip3" | "poetry" | "conda" | "ruff" | "pre-commit"
        | "make" | "just" | "task" | "mise" | "mise run" | "bazel" | "gradle" | "gradlew" | "mvn"
        | "mvnw" | "sbt" | "dotnet" | "swift" | "flutter" | "dart" | "zig" | "mix" | "bundle"
        | "rails" | "rake" | "gem" | "composer" | "nix"
        | "docker" | "docker compose" | "docker-compose" | "podman" | "kubectl" | "helm"
        | "terraform" | "aws" | "gcloud" | "az" | "systemctl" | "brew" | "apt" | "apt-get"
        | "ratchet" | "atlas"
    )
}
