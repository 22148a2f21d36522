//! Keeps outlines from one frame to the next, as a mesh's or a hull's is costly to make.

use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_physics_api::{AssetId, Assets, BodyId, ColliderDesc, ColliderState, Shape};

use super::outline::Outline;

#[derive(Clone, Debug, Default)]
pub(super) struct OutlineCache {
    assets: BTreeMap<AssetId, Outline>,
    /// By body and index, for the shapes that are not assets.
    colliders: BTreeMap<(BodyId, u32), Kept>,
}

#[derive(Clone, Debug)]
struct Kept {
    desc: Arc<ColliderDesc>,
    outline: Outline,
    is_used: bool,
}

impl Kept {
    fn new(desc: &Arc<ColliderDesc>) -> Self {
        Self { desc: Arc::clone(desc), outline: Outline::of(&desc.shape), is_used: true }
    }
}

impl OutlineCache {
    /// There is none for an asset that is missing.
    pub(super) fn get(&mut self, body: BodyId, collider: &ColliderState, assets: &Assets) -> Option<&Outline> {
        let desc = &collider.desc;
        if let Shape::Asset(id) = desc.shape {
            let shape = assets.get(id).ok()?;
            return Some(self.assets.entry(id).or_insert_with(|| Outline::of(shape)));
        }
        let kept = self.colliders.entry((body, collider.index)).or_insert_with(|| Kept::new(desc));
        if !Arc::ptr_eq(&kept.desc, desc) {
            // A new world, a seek or a rollback may give an id to another shape.
            if kept.desc.shape != desc.shape {
                kept.outline = Outline::of(&desc.shape);
            }
            kept.desc = Arc::clone(desc);
        }
        kept.is_used = true;
        Some(&kept.outline)
    }

    /// Forgets the colliders that were not asked for since the last call, and the assets that are gone.
    pub(super) fn end_frame(&mut self, assets: &Assets) {
        self.colliders.retain(|_, kept| std::mem::take(&mut kept.is_used));
        self.assets.retain(|id, _| assets.get(*id).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: BodyId = BodyId::new(1);

    fn collider(desc: ColliderDesc) -> ColliderState {
        ColliderState::new(0, desc.into())
    }

    /// Where the outline's points are stored. A new outline is made before the old one is freed.
    fn address(cache: &mut OutlineCache, body: BodyId, desc: ColliderDesc, assets: &Assets) -> usize {
        let address = cache.get(body, &collider(desc), assets).unwrap().points.as_ptr().addr();
        cache.end_frame(assets);
        address
    }

    #[test]
    fn a_collider_is_outlined_again_only_when_its_shape_changes() {
        let (mut cache, assets) = (OutlineCache::default(), Assets::new());
        let first = address(&mut cache, BODY, ColliderDesc::ball(1.0), &assets);
        assert_eq!(address(&mut cache, BODY, ColliderDesc::ball(1.0).friction(0.1), &assets), first);
        assert_ne!(address(&mut cache, BODY, ColliderDesc::ball(2.0), &assets), first);

        cache.end_frame(&assets);
        assert!(cache.colliders.is_empty());
    }

    #[test]
    fn an_asset_is_outlined_once_for_every_body_and_kept_while_it_is_supplied() {
        let (mut cache, mut assets) = (OutlineCache::default(), Assets::new());
        let id = assets.add(Shape::Ball { radius: 1.0 }).unwrap();
        let first = address(&mut cache, BODY, ColliderDesc::new(id), &assets);
        cache.end_frame(&assets);
        assert_eq!(cache.assets.len(), 1);
        assert_eq!(address(&mut cache, BodyId::new(2), ColliderDesc::new(id), &assets), first);

        cache.end_frame(&Assets::new());
        assert!(cache.assets.is_empty());
    }
}
