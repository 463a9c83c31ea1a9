/** How several formats write times, CSV and JSON. */
@NullMarked
package dev.berth.formats.internal.text;

import org.jspecify.annotations.NullMarked;
