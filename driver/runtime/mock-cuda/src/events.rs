//! CUDA events, on a clock that moves by one millisecond with each launch.

use crate::status::{Status, require};

#[derive(Default)]
pub struct Events {
    pub launches: u32,
    /// When each was last recorded, and whether the stream has got that far.
    recorded: Vec<Option<(u32, bool)>>,
}

impl Events {
    /// Handles count from 1.
    pub fn create(&mut self) -> usize {
        self.recorded.push(None);
        self.recorded.len()
    }

    pub fn record(&mut self, event: usize) -> Result<(), Status> {
        *self
            .recorded
            .get_mut(event.wrapping_sub(1))
            .ok_or(Status::InvalidHandle)? = Some((self.launches, false));
        Ok(())
    }

    pub fn complete(&mut self) {
        self.recorded
            .iter_mut()
            .flatten()
            .for_each(|(_, is_complete)| *is_complete = true);
    }

    pub fn elapsed_ms(&self, start: usize, end: usize) -> Result<f32, Status> {
        let time = |event: usize| {
            let (time, is_complete) = self
                .recorded
                .get(event.wrapping_sub(1))
                .copied()
                .flatten()
                .ok_or(Status::InvalidHandle)?;
            require(is_complete, Status::NotReady).map(|()| time as f32)
        };
        Ok(time(end)? - time(start)?)
    }
}
