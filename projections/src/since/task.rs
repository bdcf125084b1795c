//! A task is a repository's main folder or one of its worktrees.

use ratchet_events::capture::Place;
use ratchet_events::fact::Scope;
use ratchet_events::time::Millis;

use super::NAME_CHARS;
use crate::session::{Session, split_worktree};
use crate::text::Excerpt;
use crate::{Result, Views, catalog};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    /// Both are `None` for a session that names no working directory.
    pub folder: Option<String>,
    pub project: Option<String>,
}

/// Where a session's main agent worked from some time on.
pub(super) struct Stay {
    from: Millis,
    pub task: Task,
    pub branch: Option<Excerpt>,
}

/// A session's stays in order, of which there is at least one. Its subagents count where it was.
pub(super) struct Route(Vec<Stay>);

impl Route {
    pub fn of(session: &Session, views: &Views) -> Result<Self> {
        let main = session.contexts.iter().take(1);
        let claims = main.flat_map(|context| {
            let requests = context.requests.iter().map(|request| &request.bill.credited);
            requests.chain(context.actions.iter().map(|action| &action.claim)).chain(&context.marks)
        });
        let mut places: Vec<_> = claims
            .filter_map(|claim| Some((claim.fact.at?, claim.scope.cwd.as_deref()?, claim.scope)))
            .collect();
        places.sort_by_key(|&(at, ..)| at);
        places.dedup_by_key(|&mut (_, cwd, scope)| (cwd, &scope.branch));

        let home = match session.cwd {
            Some(cwd) => checkout(views, cwd)?.unwrap_or_else(|| Task::at(cwd, cwd)),
            None => Task::default(),
        };
        let mut stays = vec![Stay { from: Millis::MIN, task: home, branch: None }];
        for (from, cwd, scope) in places {
            // A step outside every repository starts no new task.
            let task = checkout(views, cwd)?.unwrap_or_else(|| stays[stays.len() - 1].task.clone());
            stays.push(Stay { from, task, branch: branch_of(scope) });
        }
        Ok(Self(stays))
    }

    pub fn at(&self, at: Millis) -> &Stay {
        &self.0[self.0.partition_point(|stay| stay.from <= at) - 1]
    }
}

impl Task {
    fn at(folder: &str, project: &str) -> Self {
        Self { folder: Some(folder.to_owned()), project: Some(project.to_owned()) }
    }
}

/// The checkout that holds `cwd`. A worktree that is gone is still known by where agents keep them.
fn checkout(views: &Views, cwd: &str) -> Result<Option<Task>> {
    let (base, inside) = split_worktree(cwd);
    let worktree = cwd.strip_suffix(inside).filter(|_| base != cwd);
    Ok(match catalog::place_history(views, cwd)?.pop() {
        Some((_, Place::Repository(found))) => {
            let deeper = worktree.filter(|worktree| worktree.len() > found.checkout.len());
            Some(Task::at(deeper.unwrap_or(&found.checkout), &found.root))
        }
        _ => worktree.map(|worktree| Task::at(worktree, base)),
    })
}

/// `HEAD` is Git's word for no branch at all.
pub(super) fn branch_of(scope: &Scope) -> Option<Excerpt> {
    let branch = scope.branch.as_deref().filter(|branch| !["HEAD", ""].contains(branch));
    branch.map(|branch| Excerpt::new(branch, NAME_CHARS))
}
