//! `ratchet hook`

use super::App;
use super::hook_install::Install;
use crate::Result;

#[derive(clap::Args)]
pub struct Hook {
    #[command(subcommand)]
    verb: HookVerb,
}

#[derive(clap::Subcommand)]
enum HookVerb {
    /// Add the hooks and the status line to your clients' settings
    Install(Install),
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        match self.verb {
            HookVerb::Install(install) => install.run(app),
        }
    }
}
