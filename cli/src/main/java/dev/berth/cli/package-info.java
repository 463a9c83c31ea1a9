/** The {@code berth} command: arguments and printing. */
@NullMarked
package dev.berth.cli;

import org.jspecify.annotations.NullMarked;
