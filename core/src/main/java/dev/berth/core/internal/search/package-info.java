/**
 * Finds the best node, or why there is none. For Berth's own modules; it may change in any release.
 */
@NullMarked
package dev.berth.core.internal.search;

import org.jspecify.annotations.NullMarked;
