/** The tree of queues, with the usage of each. */
@NullMarked
package dev.berth.queue.internal.tree;

import org.jspecify.annotations.NullMarked;
