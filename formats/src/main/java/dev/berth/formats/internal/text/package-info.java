/** How several formats write times and CSV cells. */
@NullMarked
package dev.berth.formats.internal.text;

import org.jspecify.annotations.NullMarked;
