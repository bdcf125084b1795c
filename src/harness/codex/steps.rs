//! Groups calls into responses and joins each response to its bill, by the order of the records.

use ratchet_events::Key;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Steps {
    /// The latest response is named after its first call, or after a bill that came before it.
    current: Option<Key>,
    /// Further items belong to the latest response.
    is_open: bool,
    awaits_bill: bool,
    /// Early clients wrote a response's bill before its items.
    early_bill: Option<Key>,
}

impl Steps {
    /// The model wrote something.
    pub fn speak(&mut self) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.current = self.early_bill.take();
            self.awaits_bill = self.current.is_none();
        }
    }

    /// The step of a call that the model made.
    pub fn call(&mut self, call: Key) -> Key {
        self.speak();
        *self.current.get_or_insert(call)
    }

    /// The step of work that the latest response set off.
    pub fn latest(&self) -> Option<Key> {
        self.current
    }

    /// A tool answered, so whatever the model writes next is a new response.
    pub fn answer(&mut self) {
        self.is_open = false;
    }

    /// A turn, a prompt or a compaction came between.
    pub fn interrupt(&mut self) {
        (self.is_open, self.early_bill) = (false, None);
    }

    pub fn awaits_bill(&self) -> bool {
        self.awaits_bill
    }

    /// The step that a request pays for.
    pub fn bill(&mut self, request: Key) -> Option<Key> {
        self.is_open = false;
        if std::mem::take(&mut self.awaits_bill) {
            return self.current;
        }
        self.early_bill = Some(request);
        self.early_bill
    }
}
