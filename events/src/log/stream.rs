//! An endless run of bytes, kept in blocks that exactly fill redb's pages.
//!
//! redb rounds a large value up to a power of two, so a row per event would waste a third of the file.

use redb::{ReadOnlyTable, ReadableTable, StorageError, TableDefinition, WriteTransaction};

pub(super) type Blocks = ReadOnlyTable<u64, &'static [u8]>;

/// What a leaf with one `u64` key needs besides the value.
pub(super) const PAGE_OVERHEAD: usize = 16;

pub(super) const PAYLOADS: Stream = Stream::new("payloads", 16 << 10);
pub(super) const ATTACHMENTS: Stream = Stream::new("attachments", 64 << 10);

pub(super) struct Stream {
    pub table: TableDefinition<'static, u64, &'static [u8]>,
    pub block_len: usize,
}

impl Stream {
    const fn new(name: &'static str, page_len: usize) -> Self {
        Self { table: TableDefinition::new(name), block_len: page_len - PAGE_OVERHEAD }
    }

    pub fn page_len(&self) -> usize {
        self.block_len + PAGE_OVERHEAD
    }

    pub fn end(&self, blocks: &Blocks) -> Result<u64, StorageError> {
        let last = blocks.last()?;
        Ok(last.map_or(0, |(number, block)| {
            number.value() * self.block_len as u64 + block.value().len() as u64
        }))
    }

    pub fn extend<'a>(
        &self,
        transaction: &WriteTransaction,
        runs: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), redb::Error> {
        let mut blocks = transaction.open_table(self.table)?;
        let last = blocks.last()?.map(|(number, block)| (number.value(), block.value().to_vec()));
        let (mut number, mut block) = last.unwrap_or_default();
        let mut unwritten = false;
        for mut run in runs {
            while !run.is_empty() {
                if block.len() >= self.block_len {
                    if unwritten {
                        blocks.insert(number, block.as_slice())?;
                    }
                    number += 1;
                    block.clear();
                }
                let (fitting, rest) = run.split_at(run.len().min(self.block_len - block.len()));
                block.extend_from_slice(fitting);
                (run, unwritten) = (rest, true);
            }
        }
        if unwritten {
            blocks.insert(number, block.as_slice())?;
        }
        Ok(())
    }

    pub fn read(&self, blocks: &Blocks, offset: u64, len: u32) -> Result<Vec<u8>, StorageError> {
        self.gather(offset, len, |number| blocks.get(number), |block| block.value())
    }

    /// Gives fewer bytes than asked for where the stream is damaged, which the caller's hash notices.
    pub fn gather<B, E>(
        &self,
        offset: u64,
        len: u32,
        find: impl Fn(u64) -> Result<Option<B>, E>,
        bytes_of: impl Fn(&B) -> &[u8],
    ) -> Result<Vec<u8>, E> {
        let (len, block_len) = (len as usize, self.block_len as u64);
        let (mut number, mut skip) = (offset / block_len, (offset % block_len) as usize);
        // A damaged header may state any length.
        let mut bytes = Vec::with_capacity(len.min(16 * self.block_len));
        while bytes.len() < len
            && let Some(block) = find(number)?
        {
            let available = bytes_of(&block).get(skip..).unwrap_or_default();
            bytes.extend_from_slice(&available[..available.len().min(len - bytes.len())]);
            (number, skip) = (number + 1, 0);
        }
        Ok(bytes)
    }
}
