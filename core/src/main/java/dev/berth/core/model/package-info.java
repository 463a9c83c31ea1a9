/**
 * The immutable values that go into a scheduler and come out of it. All are thread-safe; their
 * builders are not. Enums here may gain values in later releases.
 */
@ModelStyle
@NullMarked
package dev.berth.core.model;

import org.jspecify.annotations.NullMarked;
