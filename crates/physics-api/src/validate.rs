//! The checks on single fields, from which each description's `validate` is made.

use crate::limits::{MAX_LENGTH, MAX_NUMBER, MIN_LENGTH};
use crate::{Cause, PhysicsError, Quat, Vec3};

pub(crate) type Checked = Result<(), PhysicsError>;

pub(crate) fn refuse(field: &str, problem: impl Into<String>) -> Checked {
    Err(PhysicsError::invalid(problem).within(field))
}

pub(crate) fn between(field: &str, value: f64, min: f64, max: f64) -> Checked {
    if (min..=max).contains(&value) {
        return Ok(());
    }
    let [value, min, max] = [value, min, max].map(briefly);
    refuse(field, format!("must be from {min} to {max}, not {value}"))
}

fn briefly(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-3..1e6).contains(&value.abs());
    if is_plain { format!("{value}") } else { format!("{value:e}") }
}

pub(crate) fn number(field: &str, value: f64) -> Checked {
    between(field, value, -MAX_NUMBER, MAX_NUMBER)
}

pub(crate) fn amount(field: &str, value: f64) -> Checked {
    between(field, value, 0.0, MAX_NUMBER)
}

pub(crate) fn coordinate(field: &str, value: f64) -> Checked {
    between(field, value, -MAX_LENGTH, MAX_LENGTH)
}

pub(crate) fn distance(field: &str, value: f64) -> Checked {
    between(field, value, 0.0, MAX_LENGTH)
}

pub(crate) fn size(field: &str, value: f64) -> Checked {
    between(field, value, MIN_LENGTH, MAX_LENGTH)
}

pub(crate) fn parts(field: &str, vector: Vec3, check: fn(&str, f64) -> Checked) -> Checked {
    vector.to_array().into_iter().try_for_each(|part| check(field, part))
}

pub(crate) fn vector(field: &str, vector: Vec3) -> Checked {
    parts(field, vector, number)
}

pub(crate) fn point(field: &str, point: Vec3) -> Checked {
    parts(field, point, coordinate)
}

pub(crate) fn direction(field: &str, direction: Vec3) -> Checked {
    vector(field, direction)?;
    direction.normalized().map_or_else(|| refuse(field, "must not be zero"), |_| Ok(()))
}

pub(crate) fn rotation(field: &str, rotation: Quat) -> Checked {
    rotation.to_array().into_iter().try_for_each(|part| number(field, part))?;
    let zero = || refuse(field, "must not be zero; no rotation is [0, 0, 0, 1]");
    rotation.normalized().map_or_else(zero, |_| Ok(()))
}

pub(crate) fn count(field: &str, count: usize, what: &'static str, limit: usize) -> Checked {
    if count > limit {
        return Err(PhysicsError::from(Cause::TooMany { what, limit }).within(field));
    }
    Ok(())
}

/// Checks each item of a list, and puts its index in the path. `check` may name no field.
pub(crate) fn each<T>(field: &str, items: &[T], mut check: impl FnMut(&T) -> Checked) -> Checked {
    items
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| check(item).map_err(|error| error.within(format_args!("{field}[{index}]"))))
}
