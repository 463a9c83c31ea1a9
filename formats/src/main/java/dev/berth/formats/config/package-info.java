/** Reads the files that configure a dispatcher: policies, and HiveD's cells. */
@NullMarked
package dev.berth.formats.config;

import org.jspecify.annotations.NullMarked;
