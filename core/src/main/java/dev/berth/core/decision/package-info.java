/** What a scheduler answers, and why. All types are immutable and thread-safe. */
@NullMarked
package dev.berth.core.decision;

import org.jspecify.annotations.NullMarked;
