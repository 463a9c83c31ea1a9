/** Runnable samples. The Java in the README and the docs is taken from here, line for line. */
@NullMarked
package dev.berth.examples;

import org.jspecify.annotations.NullMarked;
