/** What the dispatcher asks of queues: order, quota and eviction rights. */
@NullMarked
package dev.berth.gang.internal.policy;

import org.jspecify.annotations.NullMarked;
