//! Reads and writes of any bytes, as bursts that a port can carry.

use anyhow::{anyhow, bail};

use super::{Burst, Operation, PAGE_BYTES, Port, Reply, Response};
use crate::base::{Error, Result, bits};

impl Port {
    /// Writes bytes at any address, in as few bursts as the port allows. An error response or a
    /// reset is an error.
    pub async fn write(&self, address: u64, bytes: &[u8]) -> anyhow::Result<()> {
        let (bus_bytes, words) = (self.shape().bus_bytes, self.shape().words());
        let mut operations = self.cover(true, address, bytes.len())?;
        for operation in &mut operations {
            let burst = operation.request.burst;
            operation.data.resize(usize::from(burst.beats) * words, 0);
            operation.strobes.resize(burst.beats.into(), 0);
            for at in burst.bytes() {
                let Some(&byte) = bytes.get(at.wrapping_sub(address) as usize) else { continue };
                let (beat, lane) = (((at - burst.address) / bus_bytes) as usize, at % bus_bytes);
                bits::insert(&mut operation.data[beat * words..], 8 * lane as u32, 8, byte.into());
                operation.strobes[beat] |= 1 << lane;
            }
        }
        self.succeed(operations).await.map(drop)
    }

    /// Reads `length` bytes from any address; see [`Port::write`].
    pub async fn read(&self, address: u64, length: usize) -> anyhow::Result<Vec<u8>> {
        let replies = self.succeed(self.cover(false, address, length)?).await?;
        let bus_bytes = self.shape().bus_bytes as usize;
        let beats = replies.iter().flat_map(|reply| reply.data.chunks(self.shape().words()));
        let bytes =
            beats.flat_map(|beat| beat.iter().flat_map(|word| word.to_le_bytes()).take(bus_bytes));
        Ok(bytes.skip(address as usize % bus_bytes).take(length).collect())
    }

    /// Aligned bursts of the full width that hold `length` bytes from `address`.
    fn cover(&self, write: bool, address: u64, length: usize) -> Result<Vec<Operation>> {
        let (shape, mut operations) = (self.shape(), Vec::new());
        let Some(extent) = (length as u64).checked_sub(1) else { return Ok(operations) };
        let last = address
            .checked_add(extent)
            .ok_or_else(|| Error::input("the bytes run past the last address"))?;
        let longest = u64::from(shape.max_beats(write).max(1)).min(self.max_beats().into());
        let mut next = Some(address & !(shape.bus_bytes - 1));
        while let Some(first) = next.filter(|&first| first <= last) {
            let beats =
                ((last.min(first | (PAGE_BYTES - 1)) - first) / shape.bus_bytes + 1).min(longest);
            let burst = Burst::incr(first, shape.full_size(), beats as u16);
            operations.push(if write {
                Operation::write(burst, &[])
            } else {
                Operation::read(burst)
            });
            next = first.checked_add(burst.total_bytes());
        }
        Ok(operations)
    }

    async fn succeed(&self, operations: Vec<Operation>) -> anyhow::Result<Vec<Reply>> {
        let submit = |operation: Operation| Ok((operation.request, self.submit(operation)?));
        let mut replies = Vec::new();
        for (request, ticket) in operations.into_iter().map(submit).collect::<Result<Vec<_>>>()? {
            let (reply, name) = (self.reply(ticket).await, self.name());
            match reply.response.ok_or_else(|| anyhow!("{name}: a reset cut short {request}"))? {
                Response::Okay | Response::ExOkay => replies.push(reply),
                error => bail!("{name}: {request} got {error}"),
            }
        }
        Ok(replies)
    }
}
