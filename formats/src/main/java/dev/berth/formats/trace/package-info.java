/** Reads cluster traces. */
@NullMarked
package dev.berth.formats.trace;

import org.jspecify.annotations.NullMarked;
