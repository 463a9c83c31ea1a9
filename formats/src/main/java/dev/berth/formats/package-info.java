/** What all file formats share. */
@NullMarked
package dev.berth.formats;

import org.jspecify.annotations.NullMarked;
