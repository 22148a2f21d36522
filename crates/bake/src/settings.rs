//! The extras that baking itself reads.

use std::ops::RangeInclusive;

use lockstep_physics_api::level::writing::Value;
use lockstep_physics_api::level::{FIRST_BODY, Role};
use lockstep_physics_api::limits::MAX_NUMBER;
use lockstep_physics_api::{BodyDesc, ColliderDesc, Shape};

use crate::error::Fallible;
use crate::extras::Extras;
use crate::name::{Form, Name, Purpose};

const DEFAULT_MAX_PARTS: u32 = 16;
/// The whole numbers that an `f64` holds exactly.
const TAGS: RangeInclusive<u64> = 0..=(1 << 53) - 1;
const MASKS: RangeInclusive<u64> = 0..=u32::MAX as u64;

/// How a mesh becomes colliders. A node's children start from its own.
#[derive(Clone)]
pub(crate) struct Surface {
    /// With none, the role decides.
    pub(crate) form: Option<Form>,
    pub(crate) smooth: bool,
    pub(crate) max_parts: u32,
    /// All but the shape and the pose.
    pub(crate) collider: ColliderDesc,
}

impl Surface {
    pub(crate) fn of_role(role: Role) -> Self {
        let collider = ColliderDesc::new(Shape::ConvexHull { points: Vec::new() }).sensor(role == Role::Sensor);
        Self { form: None, smooth: true, max_parts: DEFAULT_MAX_PARTS, collider }
    }

    pub(crate) fn update(&mut self, name: &Name, extras: &Extras) -> Fallible<()> {
        if let Some(word) = text(extras, "shape")? {
            self.form = Some(Form::parse(word).map_err(|cause| format!("extra \"shape\": {cause}"))?);
        } else if let Some(word) = &name.after_role {
            let misplaced = |cause| format!("{cause}. Anything else goes before the role");
            self.form = Some(Form::parse(word).map_err(misplaced)?);
        }
        set(&mut self.smooth, flag(extras, "smooth")?);
        set(&mut self.max_parts, whole(extras, "max_parts", 4..=256)?.map(|parts| parts as u32));
        let collider = &mut self.collider;
        set(&mut collider.density, amount(extras, "density")?);
        set(&mut collider.friction, amount(extras, "friction")?);
        set(&mut collider.restitution, amount(extras, "restitution")?);
        set(&mut collider.report_collisions, flag(extras, "report_collisions")?);
        set(&mut collider.report_forces_above, amount(extras, "report_forces_above")?.map(Some));
        set(&mut collider.groups.memberships, whole(extras, "memberships", MASKS)?.map(|mask| mask as u32));
        set(&mut collider.groups.filter, whole(extras, "filter", MASKS)?.map(|mask| mask as u32));
        set(&mut collider.tag, whole(extras, "tag", TAGS)?);
        Ok(())
    }
}

/// The extra `physics` wins over the name.
pub(crate) fn purpose(name: &Name, extras: &Extras) -> Fallible<Option<Purpose>> {
    match text(extras, "physics")? {
        Some(word) => Purpose::parse(word).map(Some).map_err(|cause| format!("extra \"physics\": {cause}")),
        None => Ok(name.purpose),
    }
}

/// The body's id, if the node chooses its own.
pub(crate) fn body_id(extras: &Extras) -> Fallible<Option<u32>> {
    Ok(whole(extras, "body_id", 0..=u64::from(FIRST_BODY) - 1)?.map(|id| id as u32))
}

/// The body, with no id, pose or colliders.
pub(crate) fn body(role: Role, extras: &Extras) -> Fallible<BodyDesc> {
    let tag = whole(extras, "tag", TAGS)?.unwrap_or(0);
    if role != Role::Prop {
        return Ok(BodyDesc::fixed(0).tag(tag));
    }
    let mut body = BodyDesc::dynamic(0).tag(tag);
    body.mass = amount(extras, "mass")?;
    set(&mut body.linear_damping, amount(extras, "linear_damping")?);
    set(&mut body.angular_damping, amount(extras, "angular_damping")?);
    set(&mut body.gravity_scale, get(extras, "gravity_scale", "a number", Value::number)?);
    set(&mut body.ccd, flag(extras, "ccd")?);
    set(&mut body.can_sleep, flag(extras, "can_sleep")?);
    body.asleep = flag(extras, "asleep")?.unwrap_or(body.can_sleep);
    Ok(body)
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}

fn text<'a>(extras: &'a Extras, key: &str) -> Fallible<Option<&'a str>> {
    get(extras, key, "a string", Value::text)
}

fn flag(extras: &Extras, key: &str) -> Fallible<Option<bool>> {
    get(extras, key, "true or false, or 1 or 0", Value::flag)
}

fn amount(extras: &Extras, key: &str) -> Fallible<Option<f64>> {
    let expected = "a number from 0 to 1e15";
    get(extras, key, expected, |value| value.number().filter(|number| (0.0..=MAX_NUMBER).contains(number)))
}

fn whole(extras: &Extras, key: &str, range: RangeInclusive<u64>) -> Fallible<Option<u64>> {
    let expected = format_args!("a whole number from {} to {}", range.start(), range.end());
    get(extras, key, expected, |value| {
        let number = value.number().filter(|number| number.fract() == 0.0 && *number >= 0.0)?;
        Some(number as u64).filter(|number| range.contains(number))
    })
}

fn get<'a, T>(
    extras: &'a Extras,
    key: &str,
    expected: impl std::fmt::Display,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Fallible<Option<T>> {
    let Some(value) = extras.get(key) else { return Ok(None) };
    read(value).map(Some).ok_or_else(|| {
        let found = match value {
            Value::Flag(flag) => flag.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Text(text) => format!("the string {text:?}"),
            Value::Numbers(_) => "a list".to_owned(),
        };
        format!("extra {key:?} must be {expected}, not {found}")
    })
}
