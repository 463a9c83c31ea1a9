/** Follows the cluster: the state of each pod and gang, and what the dispatcher is told of them. */
@NullMarked
package dev.berth.kubernetes.internal.sync;

import org.jspecify.annotations.NullMarked;
