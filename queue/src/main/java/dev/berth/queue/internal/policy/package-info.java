/** Order, quota and eviction rights, answered from the tree. */
@NullMarked
package dev.berth.queue.internal.policy;

import org.jspecify.annotations.NullMarked;
