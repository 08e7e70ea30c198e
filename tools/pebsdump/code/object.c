// SPDX-License-Identifier: GPL-2.0
#include "code/object.h"

#define VECTOR_SIZE	16

/* Returns false for a value that is no pointer to anything known. */
bool object_of(struct function *fn, u32 node, const struct variable *variable,
	       struct object *object)
{
	const struct type *type = debuginfo_type(fn->info, variable->type);

	if (!type)
		return false;
	*object = (struct object){
		type, function_locate(fn, node, variable->base, variable->offset)
	};
	if (variable->in_memory) {
		object->start.offset -= variable->piece;
		object->first = variable->piece;
		object->end = variable->piece_size ? variable->piece + variable->piece_size :
						    type->size;
		return object->end;
	}
	/* Iterators and smart pointers are structs in a register. */
	object->type = path_target(type, (struct reach){ variable->piece });
	return object->type;
}

static bool fits(const struct type *type, struct reach reach)
{
	struct path path;

	if (!path_find(&path, type, reach))
		return false;
	/* A char * that is read eight bytes at a time has been cast. */
	if (!type_is_compound(type) && type->kind != TYPE_ARRAY)
		return path.is_exact || (!path.reach.offset && reach.size >= VECTOR_SIZE);
	return true;
}

/*
 * A pointer may point into an array.  But an access past the end of a struct is
 * as often to a larger one that it was cast to, as in C's inheritance, so it
 * takes a stride of whole structs to show that there is an array.  In the kernel
 * not even that will do: it steps from a list_head to the objects around it.
 */
struct finding object_fit_target(const struct type *type, struct reach reach)
{
	s64 size = type ? type->size : 0;

	if (type && fits(type, reach))
		return (struct finding){ type, reach };
	if (!size || (type_is_compound(type) && (!reach.stride || reach.stride % size)))
		return (struct finding){};
	if (type_is_compound(type) && dso_is_in_kernel(type->owner->dso) &&
	    (u64)reach.offset >= type->size)
		return (struct finding){};
	reach.offset = (reach.offset % size + size) % size;
	if (reach.stride % size == 0 || (!type_is_compound(type) && type->kind != TYPE_ARRAY))
		reach.stride = 0;
	reach.is_in_array = true;
	return (struct finding){ fits(type, reach) ? type : NULL, reach };
}

/* @reach is from the register, not from the start of the object. */
struct finding object_fit(const struct object *object, struct reach reach)
{
	struct path path;

	reach.offset -= object->start.offset;
	if (!object->end)
		return object_fit_target(object->type, reach);
	reach.is_complete = true;
	if ((u64)reach.offset < object->first || (u64)reach.offset >= object->end ||
	    !path_find(&path, object->type, reach))
		return (struct finding){};
	return (struct finding){ object->type, reach };
}

/* Is @inner the same member, seen from a type that @outer contains? */
bool finding_encloses(const struct finding *outer, const struct finding *inner)
{
	struct path path, rest;

	if (!path_find(&path, outer->type, outer->reach) ||
	    !path_find(&rest, inner->type, inner->reach) || rest.nr > path.nr)
		return false;
	for (unsigned int i = 1; i <= rest.nr; i++) {
		const struct path_step *a = &path.steps[path.nr - i], *b = &rest.steps[rest.nr - i];

		if (a->type->id != b->type->id ||
		    (b->part && (!a->part || a->part->offset != b->part->offset)))
			return false;
	}
	return true;
}

/* Several variables can describe the same memory.  The outermost says most. */
void finding_add_view(struct finding *best, const struct finding *view)
{
	if (!view->type || best->is_vague || (best->type && finding_encloses(best, view)))
		return;
	if (!best->type || finding_encloses(view, best) ||
	    (type_is_compound(view->type) && !type_is_compound(best->type)))
		*best = *view;
	else if (type_is_compound(view->type) == type_is_compound(best->type))
		*best = (struct finding){ .is_vague = true };
}
