/** Turns claims, volumes and attach limits into rules for pods and resources of nodes. */
@NullMarked
package dev.berth.kubernetes.internal.volume;

import org.jspecify.annotations.NullMarked;
