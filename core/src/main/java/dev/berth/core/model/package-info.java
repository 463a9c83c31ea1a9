/** The immutable values that go into a scheduler and come out of it. All are thread-safe. */
@ModelStyle
@NullMarked
package dev.berth.core.model;

import org.jspecify.annotations.NullMarked;
