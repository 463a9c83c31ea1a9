/** Finds the best node for a pod, and keeps the indexes that make that fast. */
@NullMarked
package dev.berth.core.internal.search;

import org.jspecify.annotations.NullMarked;
