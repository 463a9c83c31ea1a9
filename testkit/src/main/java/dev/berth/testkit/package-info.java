/** Random clusters and histories for jqwik, and what must be true of them. */
@NullMarked
package dev.berth.testkit;

import org.jspecify.annotations.NullMarked;
