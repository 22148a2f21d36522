use std::marker::PhantomData;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_color::{Color, LinearRgba};
use bevy_ecs::prelude::*;
use bevy_gizmos::AppGizmoBuilder;
use bevy_gizmos::config::{GizmoConfig, GizmoConfigGroup, GizmoConfigStore};
use bevy_gizmos::gizmos::Gizmos;
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use lockstep3d::{DebugLines, DefaultBackend, Game, PhysicsBackend};

use crate::{Lockstep, LockstepSystems};

/// Draws the colliders, joints, contacts and wheels of a [`Lockstep<G, B>`] as gizmos, in the group
/// [`LockstepGizmos`]. It needs Bevy's `GizmoPlugin`, which `DefaultPlugins` has.
#[doc(alias = "debug_render", alias = "PhysicsDebugPlugin")]
pub struct LockstepGizmosPlugin<G, B = DefaultBackend> {
    is_enabled: bool,
    game: PhantomData<fn() -> (G, B)>,
}

/// The gizmo group of the debug lines. Its `GizmoConfig` switches them, and sets their width and depth bias.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use bevy_gizmos::prelude::*;
/// use bevy_lockstep3d::LockstepGizmos;
///
/// fn switch_lines(mut store: ResMut<GizmoConfigStore>) {
///     let (config, _) = store.config_mut::<LockstepGizmos>();
///     config.enabled = !config.enabled;
/// }
/// # bevy_ecs::system::assert_is_system(switch_lines);
/// ```
#[derive(Clone, Copy, Debug, Default, Reflect)]
// It has no data to inspect, and the macro that would register it fails a lint.
#[reflect(no_auto_register)]
#[non_exhaustive]
pub struct LockstepGizmos;

impl GizmoConfigGroup for LockstepGizmos {}

impl<G, B> Default for LockstepGizmosPlugin<G, B> {
    fn default() -> Self {
        Self { is_enabled: true, game: PhantomData }
    }
}

impl<G, B> LockstepGizmosPlugin<G, B> {
    /// Starts with the lines switched off.
    pub fn disabled() -> Self {
        Self { is_enabled: false, game: PhantomData }
    }
}

impl<G: Game, B: PhysicsBackend> Plugin for LockstepGizmosPlugin<G, B> {
    fn build(&self, app: &mut App) {
        // The app may have configured the group already, or another game's plugin may.
        let store = app.world().get_resource::<GizmoConfigStore>();
        if store.is_none_or(|store| store.get_config::<LockstepGizmos>().is_none()) {
            // In front of everything, or a model would hide its own collider.
            let config = GizmoConfig { enabled: self.is_enabled, depth_bias: -1.0, ..GizmoConfig::default() };
            app.insert_gizmo_config(LockstepGizmos, config);
        }
        // Straight after the entities are posed, so that a seek later in the frame moves neither.
        app.add_systems(PreUpdate, draw::<G, B>.after(LockstepSystems::Mirror));
    }
}

fn draw<G: Game, B: PhysicsBackend>(
    lockstep: Option<Res<Lockstep<G, B>>>,
    mut debug_lines: Local<DebugLines>,
    mut gizmos: Gizmos<LockstepGizmos>,
) {
    let Some(lockstep) = lockstep.filter(|_| gizmos.config.enabled) else {
        // A level's outline is megabytes.
        *debug_lines = DebugLines::new();
        return;
    };
    for run in lockstep.debug_lines(&mut debug_lines).chunk_by(|one, next| one.kind == next.kind) {
        // Converting a colour costs more than adding a line.
        let [red, green, blue] = run[0].kind.color();
        let color = LinearRgba::from(Color::srgb_u8(red, green, blue));
        for line in run {
            let [from, to] = line.ends.map(|end| Vec3::new(end.x as f32, end.y as f32, end.z as f32));
            gizmos.line(from, to, color);
        }
    }
}
