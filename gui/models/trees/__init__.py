"""Pictures of trees and Eulerian circuits."""
