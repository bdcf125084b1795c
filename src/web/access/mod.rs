//! Who may see the dashboard: its doors, its secrets and the devices that were let in.

mod devices;
mod door;
mod guard;
mod home;
mod invitation;
mod secret;
mod tls;

pub use self::devices::{Device, Devices};
pub use self::door::{Door, lan_address};
pub(super) use self::guard::{Caller, PAIRING_PATH, guard};
pub(super) use self::home::Home;
pub use self::invitation::Invitation;
pub use self::secret::TICKET_MINUTES;
pub(super) use self::secret::{Secret, Tickets};
pub(super) use self::tls::Tls;
