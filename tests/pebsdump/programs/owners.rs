// SPDX-License-Identifier: GPL-2.0
//! Members behind Rust's vectors, slices, boxes, options and enums.
#![allow(dead_code)]
use std::{arch::asm, cell::RefCell, mem::size_of_val, ptr::read_volatile, rc::Rc};

const N: usize = 8;

pub struct Body { mass: u64, speed: u64, age: u64 }
pub struct Node { value: u64, next: Option<Box<Node>> }
pub struct Pair(u64, u32);
pub enum Shape { Circle(u64), Rect { width: u64, height: u64 } }
pub struct World {
    ticks: u64,
    nothing: (),
    bodies: Vec<Body>,
    boxed: Vec<Box<Body>>,
    head: Option<Box<Node>>,
    shared: Rc<RefCell<Body>>,
    pairs: Box<[Pair]>,
    shapes: Vec<Shape>,
}

/// Every byte of `place` may be called `name`, as in truth.h.
fn is<T>(place: &T, name: &str) {
    println!("truth {:x} {} {}", place as *const T as usize, size_of_val(place), name);
}

fn container<T>(place: &T, name: &str) {
    is(place, name);
    is(place, "library");
}

fn announce(body: &Body) {
    is(&body.mass, "owners::Body mass");
    is(&body.speed, "owners::Body speed");
    is(&body.age, "owners::Body age");
}

fn opaque<T: Copy>(value: T) -> T {
    unsafe { read_volatile(&value) }
}

#[inline(never)] #[no_mangle]
pub fn by_index(world: &World, i: usize) -> u64 {
    world.ticks + world.bodies[i].speed + world.boxed[i].mass + world.pairs[i].0
}

#[inline(never)] #[no_mangle]
pub fn by_iterator(world: &World) -> u64 {
    let mut sum = world.bodies.iter().map(|body| body.age).sum::<u64>();
    for body in &world.boxed {
        sum += body.speed * body.age;
    }
    sum
}

#[inline(never)] #[no_mangle]
pub fn advance(bodies: &mut [Body]) {
    for body in bodies.iter_mut() {
        body.age += body.mass;
    }
    for i in 1..bodies.len() {
        bodies[i].speed ^= bodies[i - 1].mass;
    }
}

#[inline(never)] #[no_mangle]
pub fn by_link(world: &World) -> u64 {
    let (mut sum, mut link) = (world.shared.borrow().speed, &world.head);
    while let Some(node) = link {
        sum += node.value;
        link = &node.next;
    }
    sum
}

#[inline(never)] #[no_mangle]
pub fn by_variant(world: &World) -> u64 {
    let mut sum = 0;
    for shape in &world.shapes {
        if let Shape::Rect { height, .. } = shape {
            sum += height;
        }
    }
    sum
}

fn main() {
    let body = || Body { mass: 1, speed: 2, age: 3 };
    let mut world = Box::new(World {
        ticks: 0,
        nothing: (),
        bodies: (0..N).map(|_| body()).collect(),
        boxed: (0..N).map(|_| Box::new(body())).collect(),
        head: (0..N).fold(None, |next, _| Some(Box::new(Node { value: 1, next }))),
        shared: Rc::new(RefCell::new(body())),
        pairs: (0..N).map(|_| Pair(1, 2)).collect(),
        shapes: (0..N).map(|_| Shape::Rect { width: 1, height: 2 }).collect(),
    });
    let mut link = &world.head;
    for i in 0..N {
        let node = link.as_ref().unwrap();
        is(&node.value, "owners::Node value");
        container(&node.next, "owners::Node next");
        link = &node.next;
        announce(&world.bodies[i]);
        announce(&world.boxed[i]);
        is(&world.pairs[i].0, "owners::Pair 0");
        if let Shape::Rect { height, .. } = &world.shapes[i] {
            is(height, "owners::Shape Rect.height");
            is(height, "u64");
            is(unsafe { &*(&world.shapes[i] as *const Shape as *const u64) }, "owners::Shape (tag)");
        }
    }
    announce(&world.shared.borrow());
    is(&world.ticks, "owners::World ticks");
    container(&world.bodies, "owners::World bodies");
    container(&world.boxed, "owners::World boxed");
    container(&world.head, "owners::World head");
    container(&world.shared, "owners::World shared");
    container(&world.pairs, "owners::World pairs");
    container(&world.shapes, "owners::World shapes");

    unsafe { asm!("int3") };
    for i in 0..N {
        opaque(by_index(opaque(&*world), opaque(i)));
    }
    opaque(by_iterator(&world) + by_link(&world) + by_variant(&world));
    advance(&mut world.bodies);
    unsafe { asm!("int3") };
}
