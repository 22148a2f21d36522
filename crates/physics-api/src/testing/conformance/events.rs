//! Collisions, sensors and contact forces.

use super::*;

checks! {
    fn a_collision_names_both_colliders_even_once_one_is_removed() {
        let skin = ColliderDesc::ball(0.5).report_collisions(true).tag(8);
        let falling = BodyDesc::dynamic(ONE).tag(7).mass(2.0).position([3.0, 1.0, 0.0]).velocity([0.0, -5.0, 0.0]);
        let mut world = on_earth::<B, E>([falling.collider(skin), floor()])?;
        let events = steps(&mut world, 30);
        let [Event { step, kind: EventKind::CollisionStarted { a, b, contact } }] = events[..] else {
            panic!("one collision, not {events:?}");
        };
        assert!((5..=8).contains(&step), "{step}");
        assert_eq!((a, b), (ColliderRef::new(FLOOR, 0, 0, 0), ColliderRef::new(ONE, 0, 7, 8)));
        assert_at(contact.point, [3.0, 0.0, 0.0], 0.1);
        assert_at(contact.normal, [0.0, 1.0, 0.0], 1e-4);
        assert_near(contact.impulse, 2.0 * 6.0, 2.0);

        world.apply(&Command::remove(ONE))?;
        world.apply(&ball(OTHER, [9.0; 3]).into())?;
        assert_eq!(steps(&mut world, 2), [Event::new(31, EventKind::CollisionStopped { a, b })]);
    }

    fn a_sensor_reports_and_stops_nothing() {
        let gate = BodyDesc::fixed(OTHER).collider(ColliderDesc::cuboid([1.0; 3]).sensor(true));
        let mut world = in_space::<B, E>([gate, ball(ONE, [-3.0, 0.0, 0.0]).velocity([6.0, 0.0, 0.0])])?;
        let kinds: Vec<EventKind> = steps(&mut world, 60).iter().map(|event| event.kind).collect();
        let (sensor, other) = (ColliderRef::new(OTHER, 0, 0, 0), ColliderRef::new(ONE, 0, 0, 0));
        assert_eq!(kinds, [EventKind::SensorEntered { sensor, other }, EventKind::SensorExited { sensor, other }]);
        assert_near(state(&world, ONE).position.x, 3.0, 1e-3);
    }

    fn forces_above_the_threshold_are_reported_in_order_of_id() {
        let weight = |id: u32, mass: f64| {
            let skin = ColliderDesc::ball(0.5).report_forces_above(50.0);
            BodyDesc::dynamic(id).position([f64::from(id) * 2.0, 0.5, 0.0]).mass(mass).collider(skin)
        };
        let mut world = on_earth::<B, E>([weight(3, 20.0), weight(2, 1.0), weight(1, 10.0), floor()])?;
        steps(&mut world, 20);
        let events = steps(&mut world, 1);
        assert_eq!(events.len(), 2, "{events:?}");
        for (event, (id, mass)) in events.iter().zip([(1, 10.0), (3, 20.0)]) {
            let EventKind::ContactForce { b, force, .. } = event.kind else { panic!("a force, not {event:?}") };
            assert_eq!(b.body, BodyId::new(id));
            assert_near(force, mass * 9.81, mass);
        }
    }
}
