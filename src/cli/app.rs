//! The flags that every verb takes, resolved once, and the steps that most verbs share.

use std::path::PathBuf;

use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::{Answer, Context, Envelope, Query};
use serde::Serialize;

use super::output::{self, Screen};
use crate::store::{Freshness, Reader, Store, Writer};
use crate::{Result, environment};

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every verb")]
pub struct GlobalFlags {
    /// The store [default: $RATCHET_DATA_DIR, else ~/.ratchet]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Print the JSON envelope
    #[arg(long, short, global = true)]
    pub json: bool,
    /// Count days in this IANA zone [default: this machine's]
    #[arg(long, short = 'z', global = true, value_name = "ZONE")]
    timezone: Option<String>,
    /// Answer without reading new transcripts first
    #[arg(long, global = true)]
    no_refresh: bool,
}

#[derive(Clone)]
pub struct App {
    pub store: Store,
    pub json: bool,
    pub freshness: Freshness,
    pub timezone: Option<String>,
}

impl App {
    pub fn new(flags: GlobalFlags) -> Result<Self> {
        let freshness = if flags.no_refresh { Freshness::AsStored } else { Freshness::Refreshed };
        Ok(Self {
            store: Store::locate(flags.data_dir)?,
            json: flags.json,
            freshness,
            timezone: flags.timezone,
        })
    }

    pub fn calendar(&self) -> Result<Calendar> {
        environment::calendar(self.timezone.as_deref())
    }

    /// Reads from the store, fresh unless the user said otherwise.
    pub fn read<T>(
        &self,
        answer: impl Fn(&Context) -> ratchet_projections::Result<T>,
    ) -> Result<T> {
        let calendar = self.calendar()?;
        self.store.read(self.freshness, |reader| Ok(answer(&reader.context(calendar.clone()))?))
    }

    pub fn ask<Q: Query>(&self, params: &Q::Params) -> Result<Envelope<Q::Row, Q::Summary>> {
        self.read(|context| Q::ask(params, context))
    }

    /// Takes a turn at writing, and puts what `work` has to say in an envelope.
    pub fn write<R, S>(
        &self,
        mut work: impl FnMut(&mut Writer) -> Result<Answer<R, S>>,
    ) -> Result<Envelope<R, S>> {
        let calendar = self.calendar()?;
        self.store.write(|writer| {
            let answer = work(writer)?;
            writer.catch_up()?;
            Ok(Envelope::around(answer, &writer.context(calendar.clone()))?)
        })
    }

    /// For an answer that rests on no transcript, and so needs no store.
    pub fn storeless_envelope<R, S>(&self, answer: Answer<R, S>) -> Result<Envelope<R, S>> {
        Ok(Envelope::around(answer, &Reader::empty().context(self.calendar()?))?)
    }

    /// Prints the envelope under `--json`, and otherwise what `draw` makes of it, with its caveats.
    pub fn present<R: Serialize, S: Serialize>(
        &self,
        envelope: &Envelope<R, S>,
        draw: impl FnOnce(&mut Screen),
    ) -> Result<()> {
        self.present_on(Screen::new(), envelope, draw)
    }

    pub fn present_on<R: Serialize, S: Serialize>(
        &self,
        mut screen: Screen,
        envelope: &Envelope<R, S>,
        draw: impl FnOnce(&mut Screen),
    ) -> Result<()> {
        if self.json {
            return output::print(&envelope.to_json());
        }
        draw(&mut screen);
        screen.conclude(&envelope.meta.caveats).show()
    }
}
