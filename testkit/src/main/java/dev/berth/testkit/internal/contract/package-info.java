/** The contract test of plugins: its cases, its checks, and the shrinking of a failure. */
@NullMarked
package dev.berth.testkit.internal.contract;

import org.jspecify.annotations.NullMarked;
