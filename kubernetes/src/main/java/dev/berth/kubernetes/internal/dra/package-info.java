/**
 * Dynamic resource allocation: ResourceSlices give nodes devices, and ResourceClaims ask for them.
 */
@NullMarked
package dev.berth.kubernetes.internal.dra;

import org.jspecify.annotations.NullMarked;
