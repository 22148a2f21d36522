use lockstep_core::{Forecast, Game, Notice};

/// A frame's notices and forecasts, numbered in one series whichever mode they come from.
pub(crate) struct Feed<G: Game> {
    notices: Vec<Notice<G>>,
    forecasts: Vec<Forecast<G>>,
    /// The notices of steps that were taken between frames, for the next frame.
    held: Vec<Notice<G>>,
    /// The id for the next notice from outside a room. A peer counts from 0, so this is added to its ids.
    next_id: u64,
}

impl<G: Game> Feed<G> {
    pub(crate) fn new() -> Self {
        Self { notices: Vec::new(), forecasts: Vec::new(), held: Vec::new(), next_id: 0 }
    }

    pub(crate) fn start_frame(&mut self) {
        self.notices.clear();
        self.forecasts.clear();
        let held = std::mem::take(&mut self.held);
        self.add_confirmed(&held);
    }

    pub(crate) fn hold(&mut self, notices: &[Notice<G>]) {
        self.held.extend_from_slice(notices);
    }

    pub(crate) fn has_held(&self) -> bool {
        !self.held.is_empty()
    }

    /// Adds notices from a solo game or a replay, where nothing is predicted.
    pub(crate) fn add_confirmed(&mut self, notices: &[Notice<G>]) {
        for notice in notices {
            self.notices.push(notice.clone());
            self.forecasts.push(Forecast::unforeseen(self.next_id, notice.clone()));
            self.next_id += 1;
        }
    }

    pub(crate) fn add_from_peer(&mut self, notices: &[Notice<G>], forecasts: &[Forecast<G>]) {
        self.notices.extend_from_slice(notices);
        for mut forecast in forecasts.iter().cloned() {
            forecast.id += self.next_id;
            self.forecasts.push(forecast);
        }
    }

    pub(crate) fn notices(&self) -> &[Notice<G>] {
        &self.notices
    }

    pub(crate) fn forecasts(&self) -> &[Forecast<G>] {
        &self.forecasts
    }
}
