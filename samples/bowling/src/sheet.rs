use serde::{Deserialize, Serialize};

/// The pins of a full rack.
pub const PINS: u8 = 10;
const FRAMES: usize = 10;

/// The score sheet of a ten-frame game.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    frames: Vec<Frame>,
}

/// One box of a [`Sheet`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The pins of each roll.
    pub rolls: Vec<u8>,
    /// The score up to here, once the rolls of any bonus are in.
    pub total: Option<u16>,
}

impl Sheet {
    /// The frames that have begun.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The last total on the sheet.
    pub fn score(&self) -> u16 {
        self.frames.iter().rev().find_map(|frame| frame.total).unwrap_or(0)
    }

    /// Whether the tenth frame is over.
    pub fn is_complete(&self) -> bool {
        self.frames.len() == FRAMES && self.open_frame().is_none()
    }

    /// Whether the next roll is the first at its rack.
    pub fn needs_full_rack(&self) -> bool {
        match self.open_frame() {
            None | Some([PINS] | [PINS, PINS]) => true,
            Some([PINS, _] | [_]) => false,
            // The tenth frame began with a spare.
            Some(_) => true,
        }
    }

    /// The rolls of a frame that has begun and has more to come.
    fn open_frame(&self) -> Option<&[u8]> {
        let rolls = self.frames.last()?.rolls.as_slice();
        let is_tenth = self.frames.len() == FRAMES;
        let is_open = match *rolls {
            [first] => first < PINS || is_tenth,
            [first, second] => first + second >= PINS && is_tenth,
            _ => false,
        };
        is_open.then_some(rolls)
    }

    pub(crate) fn add(&mut self, pins: u8) {
        let is_open = self.open_frame().is_some();
        match self.frames.last_mut() {
            Some(frame) if is_open => frame.rolls.push(pins),
            _ => self.frames.push(Frame { rolls: vec![pins], total: None }),
        }
        self.add_up();
    }

    /// A strike or a spare scores three rolls from its first, and any other frame two.
    fn add_up(&mut self) {
        let rolls: Vec<u8> = self.frames.iter().flat_map(|frame| frame.rolls.iter().copied()).collect();
        let (mut rest, mut total) = (rolls.as_slice(), 0);
        for frame in &mut self.frames {
            total += u16::from(match *rest {
                [first, second, third, ..] if first + second >= PINS => first + second + third,
                [first, second, ..] if first + second < PINS => first + second,
                _ => return,
            });
            frame.total = Some(total);
            rest = &rest[frame.rolls.len()..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sheet(rolls: &[u8]) -> Sheet {
        let mut sheet = Sheet::default();
        for pins in rolls {
            assert!(!sheet.is_complete(), "{rolls:?} ended early");
            sheet.add(*pins);
        }
        sheet
    }

    fn totals(rolls: &[u8]) -> Vec<Option<u16>> {
        sheet(rolls).frames().iter().map(|frame| frame.total).collect()
    }

    #[test]
    fn whole_games_have_their_known_scores() {
        let mixed = [10, 7, 3, 9, 0, 10, 0, 8, 8, 2, 0, 6, 10, 10, 10, 8, 1];
        for (rolls, score) in [(&[10; 12][..], 300), (&[5; 21], 150), (&[0; 20], 0), (&[4; 20], 80), (&mixed, 167)] {
            let sheet = sheet(rolls);
            assert_eq!((sheet.score(), sheet.is_complete()), (score, true), "{rolls:?}");
        }
    }

    #[test]
    fn a_total_waits_for_its_bonus() {
        assert_eq!(totals(&[10, 3]), [None, None]);
        assert_eq!(totals(&[10, 3, 7]), [Some(20), None]);
        assert_eq!(totals(&[0, 10, 4]), [Some(14), None]);
    }

    #[test]
    fn the_tenth_frame_has_a_new_rack_after_each_one_cleared() {
        let cases: [(&[u8], bool); 7] = [
            (&[], true),
            (&[0], false),
            (&[10], true),
            (&[10, 10], true),
            (&[10, 0], false),
            (&[0, 10], true),
            (&[6, 4], true),
        ];
        for (tenth, is_full) in cases {
            assert_eq!(sheet(&[&[0; 18], tenth].concat()).needs_full_rack(), is_full, "{tenth:?}");
        }
    }
}
