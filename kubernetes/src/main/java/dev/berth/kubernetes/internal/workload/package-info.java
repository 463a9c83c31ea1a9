/** What each controller makes of its object: which pods, with which labels, and in what order. */
@NullMarked
package dev.berth.kubernetes.internal.workload;

import org.jspecify.annotations.NullMarked;
