//! The sessions of a family, and which of them each fact speaks for.

use ratchet_events::Key;
use ratchet_events::fact::Facts;

use super::Claim;
use crate::catalog::SessionId;

/// In the order of their ids. A member is known by its index here.
#[derive(Clone, Default)]
pub(super) struct Members(Vec<(Key, SessionId)>);

impl Members {
    pub fn add(&mut self, id: SessionId) {
        if let Err(place) = self.search(&id.harness, &id.id) {
            self.0.insert(place, (SessionId::key_of(&id.harness, &id.id), id));
        }
    }

    pub fn find(&self, harness: &str, id: &str) -> Option<usize> {
        self.search(harness, id).ok()
    }

    /// The facts that are about a member. A capture may hold other families' too.
    pub fn claims<'a>(
        &self,
        harness: &str,
        generation: Key,
        facts: &'a Facts,
    ) -> impl Iterator<Item = Claim<'a>> + Clone + use<'a> {
        let members: Vec<_> =
            facts.scopes.iter().map(|scope| self.find(harness, &scope.session)).collect();
        facts.facts.iter().filter_map(move |fact| {
            let (scope, member) =
                (&facts.scopes[fact.scope as usize], members[fact.scope as usize]);
            Some(Claim { fact, scope, generation, member: member?, agent: scope.agent.as_deref() })
        })
    }

    fn search(&self, harness: &str, id: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(_, it)| (it.harness.as_str(), it.id.as_str()).cmp(&(harness, id)))
    }
}

impl std::ops::Deref for Members {
    type Target = [(Key, SessionId)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
