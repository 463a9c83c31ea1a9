/** Spellings that several formats share. */
@NullMarked
package dev.berth.formats.internal.text;

import org.jspecify.annotations.NullMarked;
