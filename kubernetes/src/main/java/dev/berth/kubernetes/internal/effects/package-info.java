/** Writes to the cluster: bindings, evictions, records, scheduling gates and Events. */
@NullMarked
package dev.berth.kubernetes.internal.effects;

import org.jspecify.annotations.NullMarked;
