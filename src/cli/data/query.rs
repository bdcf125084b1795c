//! `ratchet query NAME`: a subcommand for each definition in the list of queries.

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use ratchet_projections::query::{self, Registered};

use super::{App, output};
use crate::Result;

pub struct Query {
    definition: &'static Registered,
    flags: ArgMatches,
}

impl Query {
    pub fn run(self, app: &App) -> Result<()> {
        let answer = app.read(|context| (self.definition.ask_with_flags)(&self.flags, context))?;
        answer.write_line(&mut std::io::stdout().lock()).map_err(output::output_error)
    }
}

impl Args for Query {
    fn augment_args(command: Command) -> Command {
        let subcommands = query::ALL.iter().map(|query| {
            (query.add_flags)(Command::new(query.name)).about(query.about).long_about(None)
        });
        command.subcommands(subcommands).subcommand_required(true).arg_required_else_help(true)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Query {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = matches.subcommand().and_then(|(name, flags)| {
            Some(Self { definition: query::by_name(name)?, flags: flags.clone() })
        });
        chosen.ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|query| *self = query)
    }
}
