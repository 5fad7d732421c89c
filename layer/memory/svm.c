#include "memory/svm.h"

#include "queue/registry.h"
#include "store/tree.h"

struct svm {
	struct buffer buffer;
	struct tree_node node; /* by address */
};

atomic_bool svm_is_indirect;

static struct lock lock;
static struct tree_node *root;

static void end(struct object *object, const void *handle)
{
	lock_take(&lock, RANK_LIST);
	tree_remove(&root, &((struct svm *)object)->node);
	lock_drop(&lock);
	holding_release(object, handle);
}

static const struct object_class class = { OBJECT_SVM, sizeof(struct svm), end };

struct buffer *svm_add(const void *address, const struct buffer_origin *origin,
                       struct creation *creation)
{
	struct svm *svm = (struct svm *)buffer_add(&class, address, origin, creation);

	if (!svm)
		return NULL;
	lock_take(&lock, RANK_LIST);
	tree_insert(&root, &svm->node, (uintptr_t)address);
	lock_drop(&lock);
	return &svm->buffer;
}

struct buffer *svm_find(struct thread *thread, const void *address)
{
	struct buffer *buffer = object_find(thread, OBJECT_SVM, address);

	if (buffer || !address)
		return buffer_is_ready(buffer) ? buffer : NULL;
	lock_take(&lock, RANK_LIST);

	struct tree_node *node = tree_at_most(root, (uintptr_t)address);
	struct svm *svm = node ? CONTAINER(node, struct svm, node) : NULL;

	if (svm && (uintptr_t)address - node->key < svm->buffer.holding.bytes)
		buffer = &svm->buffer;
	lock_drop(&lock);
	return buffer;
}

void svm_free(const void *address, cl_command_queue queue)
{
	struct thread *thread = thread_enter();
	struct buffer *buffer = thread ? object_find(thread, OBJECT_SVM, address) : NULL;
	struct queue *later = queue ? queue_find(thread, queue) : NULL;

	if (!buffer)
		return;
	uses_clear(&buffer->uses);
	if (later)
		uses_note(&buffer->uses, later, tally_count(&later->counts.tally) + 1);
	object_release(OBJECT_SVM, address);
}
