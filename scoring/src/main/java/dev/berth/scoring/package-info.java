/** The stock scores, written against the public plugin API alone. */
@NullMarked
package dev.berth.scoring;

import org.jspecify.annotations.NullMarked;
