//! One file of a manifest: a header, checksummed blocks, and the table that locates them.
//!
//! ```text
//! "atlas-map\n"   offset, length and checksum of the table, 8 bytes each   blocks…   table
//! ```
//!
//! A file is replaced whole, by a rename. It is never synced: a torn one fails a checksum and is
//! built again.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MAGIC: &[u8] = b"atlas-map\n";
const HEADER_BYTES: usize = MAGIC.len() + 24;
const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Fixint,
    bincode::config::Limit<{ 1 << 31 }>,
> = bincode::config::legacy().with_limit();

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    offset: u64,
    length: u64,
    checksum: u64,
}

pub struct Layer {
    /// Empty for a layer that was made in memory.
    pub path: PathBuf,
    bytes: Bytes,
    pub table: Block,
}

enum Bytes {
    OnDisk { file: File, length: u64 },
    InMemory(Vec<u8>),
}

impl Layer {
    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(Error::at(path))?,
        };
        let length = file.metadata().map_err(Error::at(path))?.len();
        let mut header = [0; HEADER_BYTES];
        let whole = file.read_exact_at(&mut header, 0).is_ok();
        if length > 0 && !header.starts_with(MAGIC) {
            return Err(Error::Foreign(path.to_owned()));
        }
        let table = decode(&header[MAGIC.len()..]).filter(|_| whole);
        let table = table.ok_or_else(|| Error::Damaged(path.to_owned()))?;
        Ok(Some(Self { path: path.to_owned(), bytes: Bytes::OnDisk { file, length }, table }))
    }

    pub fn read(&self, block: Block) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(block, &mut bytes).map(|()| bytes)
    }

    pub fn read_into(&self, block: Block, buffer: &mut Vec<u8>) -> Result<()> {
        let end = block.offset.saturating_add(block.length);
        let is_sound = match &self.bytes {
            Bytes::InMemory(bytes) => {
                bytes[block.offset as usize..end as usize].clone_into(buffer);
                true
            }
            Bytes::OnDisk { length, .. } if end > *length => false,
            Bytes::OnDisk { file, .. } => {
                buffer.resize(block.length as usize, 0);
                file.read_exact_at(buffer, block.offset).is_ok()
                    && checksum(buffer) == block.checksum
            }
        };
        if is_sound { Ok(()) } else { Err(self.damaged()) }
    }

    pub fn decode<T: DeserializeOwned>(&self, block: Block) -> Result<T> {
        decode(&self.read(block)?).ok_or_else(|| self.damaged())
    }

    /// Stores a layer that was made in memory, readable by its owner only.
    pub fn save(&self, path: &Path) -> Result<()> {
        let Bytes::InMemory(bytes) = &self.bytes else { return Ok(()) };
        let folder = path.parent().unwrap_or(Path::new("."));
        let save = || {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        save().map_err(Error::at(path))
    }

    pub fn damaged(&self) -> Error {
        Error::Damaged(self.path.clone())
    }
}

pub struct LayerWriter(Vec<u8>);

impl LayerWriter {
    pub fn new() -> Self {
        Self(vec![0; HEADER_BYTES])
    }

    pub fn append(&mut self, bytes: &[u8]) -> Block {
        let offset = self.0.len() as u64;
        self.0.extend_from_slice(bytes);
        Block { offset, length: bytes.len() as u64, checksum: checksum(bytes) }
    }

    pub fn finish(mut self, table: &impl Serialize) -> Layer {
        let table = self.append(&encode(table));
        self.0[..HEADER_BYTES].copy_from_slice(&[MAGIC, &encode(&table)].concat());
        Layer { path: PathBuf::new(), bytes: Bytes::InMemory(self.0), table }
    }
}

pub fn checksum(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*blake3::hash(bytes).as_bytes().first_chunk().expect("32 bytes hold 8"))
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, ENCODING).expect("plain data always encodes")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bincode::serde::decode_from_slice(bytes, ENCODING).ok().map(|(value, _)| value)
}
